package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Successors;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The generations after one from {@code init} or {@code connect}, each formed when its owner asks.
 * An attempt outlasts the wait that began it, or short waits would never see a group.
 */
final class AskedGenerations implements Successors {
  private final GroupCache cache;
  private final Backend backend;
  private final Communicator first;

  // Guarded by this.
  private Communicator newest;
  private FormingLoop.@Nullable Attempt pending;
  private boolean closed;

  AskedGenerations(GroupCache cache, Backend backend, Communicator first) {
    this.cache = cache;
    this.backend = backend;
    this.first = first;
    newest = first;
  }

  @Override
  public Communicator await(Duration wait) {
    long limit = TimeUnit.NANOSECONDS.convert(wait);
    long started = System.nanoTime();
    while (true) {
      FormingLoop.Attempt attempt;
      Throwable cause;
      synchronized (this) {
        if (!closed && newest.isUp()) {
          return newest;
        }
        cause = newest.health().cause().orElse(null);
        if (closed || cause instanceof GroupClosedException) {
          throw new GroupClosedException("the group is closed", cause);
        }
        if (pending == null) {
          pending = cache.request(/* strict= */ true, backend);
        }
        attempt = pending;
      }
      if (!attempt.endsWithin(limit - (System.nanoTime() - started))) {
        throw new GroupUnavailableException(
            "the group is down, and not all ranks have joined it again yet", cause);
      }
      try {
        take(attempt);
      } catch (GroupUnavailableException rankIsMissing) {
        if (System.nanoTime() - started >= limit) {
          throw rankIsMissing;
        }
      }
    }
  }

  @Override
  public void close() {
    Communicator last;
    synchronized (this) {
      closed = true;
      Communicator untaken = pending == null ? null : pending.withdraw();
      pending = null;
      last = untaken != null ? untaken : newest;
    }
    if (!last.equals(first)) {
      last.close();
    }
  }

  private synchronized void take(FormingLoop.Attempt ended) {
    if (ended.equals(pending)) {
      pending = null;
      newest = ended.result();
    }
  }
}
