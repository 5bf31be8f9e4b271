package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.net.FormingWait;
import java.io.Closeable;
import java.io.IOException;

/** A way for the members of a group to find each other. */
public interface Rendezvous extends Closeable {
  /**
   * Waits until all members are there, however they come and go meanwhile.
   *
   * @param previousGeneration the last that this process was in, or 0
   * @throws IOException if it is worth trying again
   */
  Meeting meet(FormingWait waiting, long previousGeneration) throws IOException;

  /** Frees what it holds, such as its listener: once forming has failed, or the group has ended. */
  @Override
  void close();
}
