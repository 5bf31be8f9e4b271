package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.monitor.RankMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes data links between the members of one roster, for any number of communicators. */
public interface Transport {
  /**
   * Sets aside what one attempt at linking these ranks needs.
   *
   * @param root how the root communicator is linked, or null if this is to be the root
   */
  Linker prepare(RankMap ranks, @Nullable Wiring root);

  /** For health: {@code backend}, and whatever else people want to know of the links. */
  Map<String, String> details();
}
