package io.nuvec.distributed.spring.template.internal;

import java.net.ProtocolException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread at a time drive the {@link Rounds}, and hands each run to its thread.
 *
 * <p>Usually the dispatcher drives. But handing a quick ordered run over and back would double its
 * time, so the dispatcher lends the lock to the ordered listeners' thread, which then drives
 * between its runs. If a run is not quick after all, the watchdog returns the lock to the
 * dispatcher.
 */
final class DriverLock implements Watchdog.Watched {
  private static final long QUICK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** Nothing is lent so soon after a concurrent invocation, as the next could be held up. */
  private static final long CONCURRENT_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Links links;
  private final ListenerHost host;
  private final Rounds rounds;
  private final Semaphore returned = new Semaphore(0);

  /** Set while the borrower is in a listener, and so nobody drives. Clearing it takes the lock. */
  private final AtomicReference<@Nullable Loan> loan = new AtomicReference<>();

  // For the thread that drives.
  private long lendsFrom = System.nanoTime();
  private @Nullable Throwable borrowersFailure;

  DriverLock(RoundContext context, Rounds rounds) {
    this.rounds = rounds;
    links = context.links();
    host = context.host();
  }

  /** For the dispatcher's thread. When this ends, in any way, no thread drives the rounds. */
  void drive() throws InterruptedException, ProtocolException {
    try {
      host.watchdog.watch(this);
      while (!rounds.areOver()) {
        Loan lent = driveUntilOrderedRun();
        if (lent != null) {
          lend(lent);
        }
      }
    } finally {
      host.watchdog.release(this);
    }
  }

  @Override
  public boolean tick(long now) {
    Loan lent = loan.get();
    if (lent != null && now - lent.since > QUICK_NANOS && loan.compareAndSet(lent, null)) {
      returned.release();
    }
    return lent != null;
  }

  /** Returns a loan for that run if it should be quick. Any other run has been handed over. */
  private @Nullable Loan driveUntilOrderedRun() throws ProtocolException {
    Run ordered = null;
    while (ordered == null && !rounds.areOver()) {
      for (Run run : rounds.step()) {
        if (run.pool.isOrdered()) {
          ordered = run;
        } else {
          lendsFrom = System.nanoTime() + CONCURRENT_PAUSE_NANOS;
          handOver(run);
        }
      }
    }
    if (ordered != null) {
      long now = System.nanoTime();
      long typical = host.listeners.statisticsOf(ordered.invocation.listener()).typicalNanos();
      if (typical > 0 && typical < QUICK_NANOS && now - lendsFrom >= 0) {
        host.watch(ordered);
        return new Loan(ordered, now);
      }
      handOver(ordered);
    }
    return null;
  }

  private void handOver(Run run) {
    host.watch(run);
    host.execute(
        run,
        () -> {
          run.execute();
          links.wake();
        });
  }

  private void lend(Loan lent) throws InterruptedException {
    loan.set(lent);
    host.execute(lent.run, () -> runAndDrive(lent));
    try {
      returned.acquire();
    } catch (InterruptedException e) {
      links.close();
      returned.acquireUninterruptibly();
      throw e;
    }
    if (borrowersFailure != null) {
      throw links.fail(borrowersFailure);
    }
  }

  private void runAndDrive(Loan first) {
    for (Loan lent = first; lent != null; lent = driveOnLoan()) {
      lent.run.execute();
      if (!loan.compareAndSet(lent, null)) {
        links.wake();
        return;
      }
    }
    returned.release();
  }

  private @Nullable Loan driveOnLoan() {
    try {
      Loan next = driveUntilOrderedRun();
      loan.set(next);
      return next;
    } catch (ProtocolException | RuntimeException | Error e) {
      borrowersFailure = e;
      return null;
    }
  }

  private record Loan(Run run, long since) {}
}
