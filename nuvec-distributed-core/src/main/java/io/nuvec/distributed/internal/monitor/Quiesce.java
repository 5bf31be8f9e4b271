package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.CallLog;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Stops all ranks after the highest collective that any has begun. Each rank <em>halts</em>: it
 * tells the others how many it has begun, and begins another only if some rank has said that it
 * did. Once all have halted, the highest count is where all stop.
 *
 * <p>Only the thread that holds the gate halts, so no call begins meanwhile, and a call pays just
 * one read of a field.
 */
final class Quiesce {
  private static final long NOT_YET = -1;

  private final int rank;
  private final int size;
  private final CallLog calls;
  private final Channel channel;
  private volatile @Nullable Failure cause;
  private volatile long haltedAt = NOT_YET;

  // Guarded by this.
  private final BitSet halted = new BitSet();
  private long highest;

  Quiesce(Wiring wiring, CallLog calls, Channel channel) {
    rank = wiring.rank();
    size = wiring.size();
    this.calls = calls;
    this.channel = channel;
  }

  /** The first cause stands. */
  synchronized void request(Failure why) {
    if (cause == null) {
      cause = why;
      channel.wake();
    }
  }

  boolean isRequested() {
    return cause != null;
  }

  boolean awaitsHalt() {
    return cause != null && haltedAt == NOT_YET;
  }

  /** The caller holds the gate. */
  void haltIfRequested() {
    if (awaitsHalt()) {
      haltedAt = calls.begun().collectives();
      channel.wake();
    }
  }

  /** On the node's thread. */
  void announceHalt() {
    if (haltedAt != NOT_YET && count(rank, haltedAt)) {
      channel.spread(new Notice.Halted(rank, haltedAt).encode(), rank);
    }
  }

  /** False if it is already known. */
  boolean heard(Notice.Halted notice) {
    return count(notice.rank(), notice.begun());
  }

  /**
   * A rank that leaves without having halted may have finished calls that others must still make.
   */
  synchronized void left(Notice.Goodbye goodbye) {
    highest = Math.max(highest, goodbye.finished().collectives());
  }

  /** For the thread that has just begun a call. */
  synchronized boolean holdsCallBack() {
    return haltedAt != NOT_YET && calls.begun().collectives() > Math.max(haltedAt, highest);
  }

  /** The cause, once all ranks have halted and this one has finished the last collective. */
  @Nullable Failure reached() {
    return cause != null && hasFinishedLastCollective() ? cause : null;
  }

  /** Ranks that get there first say goodbye, and that is no reason to blame them. */
  Failure causeOr(Failure departure) {
    Failure reached = reached();
    return reached == null ? departure : reached;
  }

  synchronized String whoIsLate() {
    List<Integer> late =
        IntStream.range(0, size).filter(peer -> !halted.get(peer)).boxed().toList();
    return "new members are joining, and " + channel.names().have(late) + " not stopped for them";
  }

  private synchronized boolean hasFinishedLastCollective() {
    return halted.cardinality() == size && calls.finished().collectives() >= highest;
  }

  private synchronized boolean count(int peer, long begun) {
    boolean news = !halted.get(peer);
    halted.set(peer);
    highest = Math.max(highest, begun);
    return news;
  }
}
