package io.nuvec.distributed.internal.elastic;

import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What one process knows of the record, and its one request to the store at a time. It writes only
 * from a version that it has just seen, so a refused write or a lost answer is settled by reading.
 */
final class StoreView {
  private static final int CONFLICT_JITTER = 50;
  private static final int FAILURE_PAUSE = 200;
  private static final int LONGEST_TROUBLE = 1000;

  /** A renewal may wait for a read and then takes two calls, so a slow store has longer leases. */
  private static final int CALLS_IN_A_LEASE = 4;

  private final Rules rules;
  private final Effects effects;
  private final RandomGenerator random;

  private long version;
  private @Nullable RosterRecord record;
  private boolean current;
  private @Nullable JoinWaitReason readProblem;

  /**
   * Reads may work all the while. It ends with a write, or a while after another process has made
   * one.
   */
  private @Nullable JoinWaitReason writeProblem;

  private long writeProblemUntil;
  private long writeProblemVersion;

  /** The version from which a write has just been refused, if one has. */
  private long refusedVersion = -1;

  private long request;
  private boolean busy;
  private @Nullable RosterRecord writing;
  private long askedAt;
  private long lastReadAskedAt = Long.MIN_VALUE;
  private long latency;
  private long notBefore = Long.MIN_VALUE;

  private boolean countingLease;
  private long leaseSeenAt;
  private long slowestInLease;
  private boolean leaseOut;

  StoreView(Rules rules, Effects effects, RandomGenerator random) {
    this.rules = rules;
    this.effects = effects;
    this.random = random;
  }

  /** Null if the store has none, or has not answered yet. */
  @Nullable RosterRecord record() {
    return record;
  }

  boolean hasAnswered() {
    return current;
  }

  boolean wasReadAfter(long time) {
    return lastReadAskedAt > time;
  }

  /** How long the last read took. */
  long latency() {
    return latency;
  }

  /** Null while the store works. */
  @Nullable JoinWaitReason problem(long now) {
    boolean lapsed = now >= writeProblemUntil && version != writeProblemVersion;
    return readProblem != null || lapsed ? readProblem : writeProblem;
  }

  /** Why another process had better write; empty if this one can. */
  String trouble(long now) {
    JoinWaitReason problem = problem(now);
    if (problem != null) {
      String text = problem.description();
      return text.substring(0, Math.min(text.length(), LONGEST_TROUBLE));
    }
    return busy && now - askedAt > 2 * rules.retry() ? "the store is slow to answer" : "";
  }

  /** Whether this process has itself seen the lease unchanged for its whole length. */
  boolean leaseHasRunOut() {
    return leaseOut;
  }

  /** Reads, if the last answer is in doubt or that old. */
  void poll(long now, long interval) {
    if (busy && now - askedAt > rules.storeLimit()) {
      failed(request, JoinWaitReason.STORE_IS_SILENT, now);
    }
    // A slow store is left idle as long as it was busy, or a write might never get its turn.
    long idle = Math.min(latency, 2 * rules.patience());
    if (!busy
        && now >= notBefore
        && (!current || now - askedAt >= Math.max(interval, latency + idle))) {
      effects.read(begin(null, now));
    }
  }

  /** Does nothing if it cannot be tried now: the caller decides again when it next advances. */
  void write(RosterRecord next, long now) {
    if (!busy && current) {
      effects.write(begin(next, now), version, next);
    }
  }

  void written(long answered, boolean accepted, long now) {
    if (!finish(answered, now)) {
      return;
    }
    boolean lags = JoinWaitReason.STORE_LAGS.equals(problem(now));
    if (accepted) {
      // A store that lags accepts a write now and then.
      writeProblem = lags ? writeProblem : null;
      saw(version + 1, writing, now);
    } else {
      refusedVersion = version;
      readAgainAfter(now + (lags ? FAILURE_PAUSE : 0) + random.nextInt(CONFLICT_JITTER));
    }
  }

  void read(long answered, long storedVersion, @Nullable RosterRecord stored, long now) {
    if (!finish(answered, now)) {
      return;
    }
    if (storedVersion == refusedVersion) {
      cannotWrite(JoinWaitReason.STORE_LAGS, now + rules.timeout() + 3 * rules.patience());
    }
    refusedVersion = -1;
    readProblem = null;
    lastReadAskedAt = askedAt;
    latency = now - askedAt;
    saw(storedVersion, stored, now);
  }

  void failed(long answered, JoinWaitReason why, long now) {
    if (!finish(answered, now)) {
      return;
    }
    if (writing == null) {
      readProblem = why;
      writeProblem = null;
      restartLeaseCount();
    } else {
      cannotWrite(why, now + 3 * (rules.patience() + latency));
    }
    readAgainAfter(now + FAILURE_PAUSE + random.nextInt(FAILURE_PAUSE));
  }

  void restartLeaseCount() {
    countingLease = false;
    leaseOut = false;
  }

  private void cannotWrite(JoinWaitReason why, long atLeastUntil) {
    writeProblem = why;
    writeProblemUntil = atLeastUntil;
    writeProblemVersion = version;
  }

  private void readAgainAfter(long time) {
    current = false;
    notBefore = time;
  }

  private long begin(@Nullable RosterRecord next, long now) {
    busy = true;
    writing = next;
    askedAt = now;
    return ++request;
  }

  private boolean finish(long answered, long now) {
    if (!busy || answered != request) {
      return false;
    }
    busy = false;
    if (now - askedAt > slowestInLease + rules.timeout() / 2) {
      // A store that has stalled may have kept the leader from renewing too.
      slowestInLease = now - askedAt;
      restartLeaseCount();
    }
    return true;
  }

  private void saw(long storedVersion, @Nullable RosterRecord stored, long now) {
    boolean unchanged =
        stored == null ? record == null : record != null && stored.hasSameLeaseAs(record);
    if (!unchanged) {
      slowestInLease = now - askedAt;
    }
    if (!countingLease || !unchanged) {
      countingLease = true;
      leaseSeenAt = now;
    }
    long lease = Math.max(rules.timeout(), stored == null ? 0 : stored.leaseMillis());
    leaseOut = askedAt - leaseSeenAt >= Math.max(lease, CALLS_IN_A_LEASE * latency);
    version = storedVersion;
    record = stored;
    current = true;
  }
}
