package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupUnavailableException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Forms a cache's default group whenever it is down, until the cache is closed. */
final class Reformer implements Runnable {
  private static final Logger log = LoggerFactory.getLogger(Reformer.class);
  private static final long LEAST_SPACING = Duration.ofMillis(50).toNanos();
  private static final long MOST_SPACING = Duration.ofSeconds(1).toNanos();
  private static final long REPEAT_WARNING_AFTER = Duration.ofMinutes(1).toNanos();

  private final GroupCache cache;
  private final Standing standing;
  private final boolean afterFailures;

  private @Nullable Class<?> warnedOf;
  private long warnedAt;

  /** Without {@code afterFailures} it ends once the first generation has formed. */
  Reformer(GroupCache cache, Standing standing, boolean afterFailures) {
    this.cache = cache;
    this.standing = standing;
    this.afterFailures = afterFailures;
  }

  /**
   * Attempts are spaced from start to start. One that waited for a peer has used up its spacing, so
   * this rank is listening again at once.
   */
  @Override
  public void run() {
    long spacing = LEAST_SPACING;
    try {
      while (!standing.isClosed() && (afterFailures || standing.latest() == null)) {
        long started = System.nanoTime();
        if (standing.live() == null) {
          spacing = attempt() ? LEAST_SPACING : Math.min(2 * spacing, MOST_SPACING);
        }
        if (afterFailures) {
          standing.awaitDown();
        }
        standing.pause(started + spacing - System.nanoTime());
      }
    } catch (InterruptedException e) {
      log.warn("The group will not form again: its thread was interrupted");
    }
  }

  /** False if the attempt met an error that an early repeat would meet too. */
  private boolean attempt() {
    try {
      cache.initAgain();
      warnedOf = null;
      return true;
    } catch (DistributedException e) {
      report(e);
      return e instanceof GroupUnavailableException;
    } catch (RuntimeException | Error e) {
      // Nothing else would ever bring this rank back.
      report(new DistributedException("forming the group failed: " + e, e));
      return false;
    }
  }

  private void report(DistributedException failure) {
    if (standing.isClosed()) {
      return;
    }
    standing.formingFailed(failure);
    long now = System.nanoTime();
    if (!failure.getClass().equals(warnedOf) || now - warnedAt >= REPEAT_WARNING_AFTER) {
      warnedOf = failure.getClass();
      warnedAt = now;
      log.warn("No group yet, and still trying: {}", failure.getMessage());
    }
    log.debug("Forming failed", failure);
  }
}
