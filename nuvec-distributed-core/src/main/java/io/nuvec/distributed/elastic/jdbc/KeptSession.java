package io.nuvec.distributed.elastic.jdbc;

import io.nuvec.distributed.internal.util.Threads;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one session between calls. Requests that wait for a change of members may hold every
 * connection of the application's, and that change needs the store.
 *
 * <p>A thread, the keeper, replaces the session at intervals, so that it never outlives a pool's
 * limits or its credentials. The old one serves until the new one is open.
 */
final class KeptSession {
  private static final Logger log = LoggerFactory.getLogger(KeptSession.class);

  /** HikariCP's shortest lifetime, and less than other pools take for an abandoned connection. */
  static final Duration RENEWAL = Duration.ofSeconds(30);

  /** A store that has had no call in this many renewals keeps nothing. */
  private static final int IDLE_RENEWALS = 4;

  private static final Duration RELEASE_LIMIT = Duration.ofSeconds(1);

  private final SessionSource source;
  private final Duration renewal;
  private @Nullable Keeper keeper;

  KeptSession(SessionSource source, Duration renewal) {
    this.source = source;
    this.renewal = renewal;
  }

  interface Work<T> {
    T on(Session session) throws SQLException, IOException;
  }

  /** A session on which work has failed is not kept: the next may lead to a new primary. */
  <T> T call(Work<T> work) throws SQLException, IOException {
    Keeper lender = keeper();
    SessionSource.Opened opened = lender.lend();
    boolean kept = false;
    try {
      T result = work.on(opened.session());
      lender.startOnce();
      kept = opened.mayKeep() && lender.takeBack(opened.session());
      return result;
    } finally {
      if (!kept) {
        opened.session().close();
      }
    }
  }

  /** The keeper does the closing, which can hang if the database does. */
  void release() {
    Keeper last;
    synchronized (this) {
      last = keeper;
      keeper = null;
    }
    if (last != null) {
      last.end();
    }
  }

  private synchronized Keeper keeper() {
    if (keeper == null || keeper.hasEnded()) {
      keeper = new Keeper();
    }
    return keeper;
  }

  /** Lasts from a call until the store is released or idle. */
  private final class Keeper {
    private final Thread thread = Threads.create("nuvec-store-keeper", this::renewUntilEnd);
    private final CountDownLatch ended = new CountDownLatch(1);
    private final AtomicInteger idleRenewals = new AtomicInteger();
    private @Nullable Session session;

    SessionSource.Opened lend() throws SQLException, IOException {
      idleRenewals.set(0);
      Session kept = swap(null);
      if (kept != null && kept.isAlive()) {
        return new SessionSource.Opened(kept, true);
      }
      close(kept);
      return source.open();
    }

    synchronized boolean takeBack(Session lent) {
      if (session != null || hasEnded()) {
        return false;
      }
      session = lent;
      return true;
    }

    synchronized void startOnce() {
      if (thread.getState() == Thread.State.NEW && !hasEnded()) {
        thread.start();
      }
    }

    boolean hasEnded() {
      return ended.getCount() == 0;
    }

    void end() {
      ended.countDown();
      try {
        thread.join(RELEASE_LIMIT.toMillis());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }

    private void renewUntilEnd() {
      try {
        do {
          renew();
        } while (!ended.await(renewal.toMillis(), TimeUnit.MILLISECONDS)
            && idleRenewals.incrementAndGet() <= IDLE_RENEWALS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      } finally {
        ended.countDown();
        close(swap(null));
      }
    }

    private void renew() {
      try {
        source.openToKeep().ifPresent(fresh -> close(swap(fresh)));
      } catch (SQLException | IOException | RuntimeException e) {
        log.debug("The store's connection was not renewed", e);
      }
    }

    private synchronized @Nullable Session swap(@Nullable Session next) {
      Session before = session;
      session = next;
      return before;
    }
  }

  private static void close(@Nullable Session session) {
    if (session != null) {
      session.close();
    }
  }
}
