package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.group.Communicator;

/** How the ranks of one generation agree on invocations. There is one for each wire version. */
interface Protocol {
  /** Returns once these links have failed, the generation is over, or a rank has said goodbye. */
  void serve(Communicator side) throws InterruptedException;
}
