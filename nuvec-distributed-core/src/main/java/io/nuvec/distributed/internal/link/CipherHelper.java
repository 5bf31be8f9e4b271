package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.util.Threads;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/**
 * Runs a link's cipher on another core while large messages pass, so that the link's own thread can
 * copy, add and drive the socket meanwhile. That thread never depends on it: it takes over any
 * record that the helper has not begun.
 */
final class CipherHelper {
  /** Covers the gaps between the records of a large message. */
  private static final long LONGEST_IDLE_NANOS = 200_000;

  /** A yield that takes this long has run another thread, so this core is not free. */
  private static final long CROWDED_NANOS = 20_000;

  /** With fewer records than this, as on a slow network or a busy core, a visit did not pay. */
  private static final int FEWEST_RECORDS = 8;

  /** After such a visit the next must wait, and twice as long after each further one. */
  private static final long SHORTEST_PAUSE_NANOS = 100_000;

  private static final long LONGEST_PAUSE_NANOS = 100_000_000;

  private final RecordQueue outgoing;
  private final RecordQueue incoming;
  private final Cores cores;
  private final Runnable visit = this::visit;
  private volatile boolean present;

  // Handed from thread to thread with `present`.
  private long pauseNanos;
  private long pausedUntil = System.nanoTime();

  CipherHelper(RecordQueue outgoing, RecordQueue incoming, Cores cores) {
    this.outgoing = outgoing;
    this.incoming = incoming;
    this.cores = cores;
  }

  boolean isPresent() {
    return present;
  }

  /** Has it come, unless there is no core for it or its last visit was of no use. */
  void invite() {
    if (!present && System.nanoTime() - pausedUntil >= 0) {
      present = true;
      if (!cores.tryRun(visit)) {
        leave(/* useful= */ false);
      }
    }
  }

  private void visit() {
    boolean useful = false;
    try {
      useful = helpUntilIdle();
    } finally {
      leave(useful);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Nothing depends on it but speed.
  private boolean helpUntilIdle() {
    long records = 0;
    long lastWorked = System.nanoTime();
    for (long now = lastWorked; now - lastWorked < LONGEST_IDLE_NANOS; ) {
      int done = (outgoing.transformIfFree() ? 1 : 0) + (incoming.transformIfFree() ? 1 : 0);
      long beforeYield = System.nanoTime();
      Thread.yield();
      now = System.nanoTime();
      records += done;
      if (now - beforeYield > CROWDED_NANOS) {
        break;
      } else if (done > 0) {
        lastWorked = now;
      }
    }
    return records >= FEWEST_RECORDS;
  }

  private void leave(boolean useful) {
    pauseNanos = useful ? 0 : Math.min(2 * pauseNanos + SHORTEST_PAUSE_NANOS, LONGEST_PAUSE_NANOS);
    pausedUntil = System.nanoTime() + pauseNanos;
    present = false;
  }

  /** Where helpers run. */
  interface Cores {
    /** All that this process may use, but one. */
    Cores OTHERS = atMost(Runtime.getRuntime().availableProcessors() - 1);

    /** Starts the task on another thread, or returns false. */
    boolean tryRun(Runnable task);

    private static Cores atMost(int count) {
      Executor threads = Threads.pool("nuvec-cipher");
      Semaphore free = new Semaphore(count);
      return task -> {
        if (!free.tryAcquire()) {
          return false;
        }
        try {
          threads.execute(
              () -> {
                try {
                  task.run();
                } finally {
                  free.release();
                }
              });
          return true;
        } catch (OutOfMemoryError noMoreThreads) {
          free.release();
          return false;
        }
      };
    }
  }
}
