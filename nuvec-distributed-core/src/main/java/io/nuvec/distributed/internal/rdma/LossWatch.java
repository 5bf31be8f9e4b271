package io.nuvec.distributed.internal.rdma;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Notices a lost last message, which leaves no gap in the sequence. The clock starts when a poll
 * first falls short of what the peer says it has sent, so time spent idle before does not count.
 */
final class LossWatch {
  private final AtomicLong sentByPeer = new AtomicLong();
  private final long timeoutNanos;

  private long awaited;
  private long since;
  private boolean overdue;

  LossWatch(Duration timeout) {
    timeoutNanos = timeout.toNanos();
  }

  /** Safe from any thread. */
  void peerHasSent(long messages) {
    sentByPeer.accumulateAndGet(messages, Math::max);
  }

  /** Called after each poll, with the number of messages received so far. */
  void check(long received) throws IOException {
    if (received >= awaited) {
      awaited = sentByPeer.get();
      overdue = false;
      if (received < awaited) {
        since = System.nanoTime();
      }
    } else if (overdue) {
      throw new IOException(
          "a message was lost: the peer has sent %d and only %d arrived"
              .formatted(awaited, received));
    } else {
      // One more poll follows, in case this thread was paused since the last.
      overdue = System.nanoTime() - since > timeoutNanos;
    }
  }
}
