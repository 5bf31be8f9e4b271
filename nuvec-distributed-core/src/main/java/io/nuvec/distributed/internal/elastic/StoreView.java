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

  private final Rules rules;
  private final Effects effects;
  private final RandomGenerator random;

  private long version;
  private @Nullable RosterRecord record;
  private boolean current;
  private @Nullable JoinWaitReason problem;

  private long request;
  private boolean busy;
  private @Nullable RosterRecord writing;
  private long askedAt;
  private long notBefore = Long.MIN_VALUE;

  private boolean countingLease;
  private long leaseSeenAt;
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

  /** Why the last request failed; null if it did not. */
  @Nullable JoinWaitReason problem() {
    return problem;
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
    if (!busy && now >= notBefore && (!current || now - askedAt >= interval)) {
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
    if (!finish(answered)) {
      return;
    }
    if (accepted) {
      saw(version + 1, writing, now);
    } else {
      current = false;
      notBefore = now + random.nextInt(CONFLICT_JITTER);
    }
  }

  void read(long answered, long storedVersion, @Nullable RosterRecord stored, long now) {
    if (finish(answered)) {
      saw(storedVersion, stored, now);
    }
  }

  void failed(long answered, JoinWaitReason why, long now) {
    if (finish(answered)) {
      problem = why;
      current = false;
      notBefore = now + FAILURE_PAUSE + random.nextInt(FAILURE_PAUSE);
      restartLeaseCount();
    }
  }

  void restartLeaseCount() {
    countingLease = false;
    leaseOut = false;
  }

  private long begin(@Nullable RosterRecord next, long now) {
    busy = true;
    writing = next;
    askedAt = now;
    return ++request;
  }

  private boolean finish(long answered) {
    if (!busy || answered != request) {
      return false;
    }
    busy = false;
    return true;
  }

  private void saw(long storedVersion, @Nullable RosterRecord stored, long now) {
    boolean unchanged =
        stored == null ? record == null : record != null && stored.hasSameLeaseAs(record);
    // A store that was this slow may have kept the leader from renewing too.
    boolean slow = now - askedAt > rules.timeout() / 2;
    if (!countingLease || !unchanged || slow) {
      countingLease = true;
      leaseSeenAt = now;
    }
    long lease = Math.max(rules.timeout(), stored == null ? 0 : stored.leaseMillis());
    leaseOut = askedAt - leaseSeenAt >= lease;
    version = storedVersion;
    record = stored;
    current = true;
    problem = null;
  }
}
