package io.nuvec.distributed.internal.engine;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts collectives, and sends and receives by peer. One thread writes, and any may read. */
public final class CallCounts {
  private final int size;
  private final AtomicLongArray counts;

  CallCounts(int size) {
    this.size = size;
    counts = new AtomicLongArray(1 + 2 * size);
  }

  public long collectives() {
    return counts.getAcquire(0);
  }

  public long sends(int to) {
    return counts.getAcquire(1 + to);
  }

  public long receives(int from) {
    return counts.getAcquire(1 + size + from);
  }

  public Tally tally() {
    Map<Integer, Long> sends = new HashMap<>();
    Map<Integer, Long> receives = new HashMap<>();
    for (int peer = 0; peer < size; peer++) {
      if (sends(peer) > 0 || receives(peer) > 0) {
        sends.put(peer, sends(peer));
        receives.put(peer, receives(peer));
      }
    }
    return new Tally(collectives(), sends, receives);
  }

  long addCollective() {
    return add(0);
  }

  void addTransfer(int to, int from) {
    if (to != Call.NOBODY) {
      add(1 + to);
    }
    if (from != Call.NOBODY) {
      add(1 + size + from);
    }
  }

  private long add(int index) {
    long count = counts.getPlain(index) + 1;
    counts.setRelease(index, count);
    return count;
  }

  /** The counts at one moment. Peers with none are left out. */
  public record Tally(long collectives, Map<Integer, Long> sends, Map<Integer, Long> receives) {
    public long sendsTo(int peer) {
      return sends.getOrDefault(peer, 0L);
    }

    public long receivesFrom(int peer) {
      return receives.getOrDefault(peer, 0L);
    }
  }
}
