package io.nuvec.distributed.spring.template.internal;

import java.util.List;

/**
 * A part of the starter that is built on the template. The template asks such beans as it starts.
 */
public interface Extension {
  List<Listener> listeners();

  List<? extends Bulletin> bulletins();
}
