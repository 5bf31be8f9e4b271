package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.group.Communicator;
import java.io.Closeable;
import java.io.IOException;

/** A way for the members of a group to find each other. */
public interface Rendezvous extends Closeable {
  /**
   * Waits until all members are there, however they come and go meanwhile, and links them.
   *
   * @throws IOException if a member drops out, and another attempt is worth making
   */
  Communicator form(Forming forming) throws IOException;

  /** What the log calls its groups. */
  default String name() {
    return "ring";
  }

  /** Frees what it holds, such as its acceptor: once forming has failed, or the group has ended. */
  @Override
  void close();
}
