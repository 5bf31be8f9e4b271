package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.group.FormedGroup;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How a cache's default group stands: to read without a lock, or to wait for. */
final class Standing implements GroupObserver {
  private static final Logger log = LoggerFactory.getLogger(Standing.class);

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();

  private volatile @Nullable FormedGroup latest;
  private volatile @Nullable FormedGroup live;
  private volatile @Nullable DistributedException formingFailure;
  private volatile boolean closed;

  @Override
  public void formed(FormedGroup group) {
    formingFailure = null;
    latest = group;
    setLive(group);
  }

  @Override
  public void failed(FormedGroup group, DistributedException cause) {
    setLive(null);
    log.warn("Generation {} of the group is down: {}", group.generation(), cause.getMessage());
  }

  @Override
  public void closed() {
    closed = true;
    setLive(null);
  }

  void formingFailed(DistributedException failure) {
    formingFailure = failure;
  }

  /** The newest generation, up or down. */
  @Nullable FormedGroup latest() {
    return latest;
  }

  /** The newest generation, unless it is known to be down. */
  @Nullable FormedGroup live() {
    return live;
  }

  boolean isClosed() {
    return closed;
  }

  FormedGroup awaitUp(Duration wait) {
    long left = TimeUnit.NANOSECONDS.convert(wait);
    try {
      while (true) {
        FormedGroup group = live;
        // Word of a failure follows the failure itself, so ask the group too.
        if (group != null && group.health().isUp()) {
          return group;
        }
        if (closed || left <= 0) {
          throw refusal();
        }
        left = awaitChangeFrom(group, left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new GroupClosedException("interrupted while waiting for the group", e);
    }
  }

  /** Returns once there is no live group, or the cache is closed. */
  void awaitDown() throws InterruptedException {
    for (FormedGroup group = live; group != null; group = live) {
      awaitChangeFrom(group, Long.MAX_VALUE);
    }
  }

  /** Sleeps while the group is down, for at most this long. */
  void pause(long nanos) throws InterruptedException {
    awaitChangeFrom(null, nanos);
  }

  GroupHealth health() {
    FormedGroup group = latest;
    if (group == null) {
      return GroupHealth.down(refusal());
    }
    GroupHealth health = group.health();
    if (closed) {
      return GroupHealth.down(refusal()).withDetails(health.details());
    }
    DistributedException failure = formingFailure;
    if (health.isUp() || failure == null) {
      return health;
    }
    Map<String, String> details = new LinkedHashMap<>(health.details());
    details.put("forming", String.valueOf(failure.getMessage()));
    return health.withDetails(details);
  }

  /** Why no call can be served now. */
  DistributedException refusal() {
    if (closed) {
      return new GroupClosedException("the group is closed");
    }
    FormedGroup group = latest;
    DistributedException cause =
        group == null ? formingFailure : group.health().cause().orElse(null);
    String state = group == null ? "the group has not formed yet" : "the group is down";
    return new GroupUnavailableException(
        cause == null ? state : state + ": " + cause.getMessage(), cause);
  }

  private long awaitChangeFrom(@Nullable FormedGroup group, long nanos)
      throws InterruptedException {
    lock.lock();
    try {
      long left = nanos;
      while (live == group && !closed && left > 0) {
        left = changed.awaitNanos(left);
      }
      return left;
    } finally {
      lock.unlock();
    }
  }

  private void setLive(@Nullable FormedGroup group) {
    lock.lock();
    try {
      live = group;
      changed.signalAll();
    } finally {
      lock.unlock();
    }
  }
}
