package io.nuvec.distributed.faults;

import java.io.IOException;

/** A cluster for the {@link Soak}, and the means to do each fault of one family to it. */
interface FaultInjector<F> extends AutoCloseable {
  /** Four ranks, not yet started. Ranks 0 and 1 are never killed. */
  Cluster cluster();

  /** Whether the fault only makes sense while the ranks make calls. */
  boolean needsCalls(F fault);

  /**
   * Does the fault, checks what the ranks make of it, and undoes it.
   *
   * @return whether it failed the group
   */
  boolean inject(F fault) throws IOException, InterruptedException;

  /** How many of the library's files are in the ranks' {@code /dev/shm}. */
  long sharedMemoryFiles() throws IOException;

  @Override
  void close() throws IOException;
}
