package io.nuvec.distributed.spring.template;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Says which thread drives the {@link Rounds}, and hands each run to its thread.
 *
 * <p>The dispatcher's thread drives them, except that two hand-overs would double the time of a
 * quick ordered invocation. For those it lends the rounds to the ordered listeners' thread, which
 * drives them between its listeners. If one is not quick after all, the watchdog takes them back.
 */
final class Baton implements Watchdog.Watched {
  private static final long QUICK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** Nothing is lent so soon after a concurrent invocation, as the next could be held up. */
  private static final long CONCURRENT_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Session session;
  private final ListenerHost host;
  private final Rounds rounds;
  private final BiConsumer<SlotRun, String> starter = this::start;
  private final Semaphore returned = new Semaphore(0);

  /** Set while nobody drives. Whoever clears it does, or has the dispatcher do so. */
  private final AtomicReference<@Nullable Loan> loan = new AtomicReference<>();

  // For the thread that drives.
  private @Nullable SlotRun nextOrdered;
  private long lendsFrom = System.nanoTime();
  private @Nullable Throwable failure;

  Baton(Session session, Rounds rounds) {
    this.session = session;
    this.rounds = rounds;
    host = session.host();
  }

  /** For the dispatcher's thread. When this ends, in any way, no thread drives the rounds. */
  void drive() throws InterruptedException {
    host.watchdog.watch(this);
    try {
      while (!rounds.areOver()) {
        Loan lent = driveUntilOrdered();
        if (lent != null) {
          lend(lent);
        }
        if (failure != null) {
          throw Failures.endAfter(session.side(), failure);
        }
      }
    } finally {
      host.watchdog.release(this);
      if (nextOrdered != null) {
        host.release(nextOrdered);
      }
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

  /** Returns a quick run, which has yet to begin, or null after any other ordered one. */
  private @Nullable Loan driveUntilOrdered() {
    while (nextOrdered == null && !rounds.areOver()) {
      rounds.step(starter);
    }
    SlotRun run = nextOrdered;
    nextOrdered = null;
    if (run == null) {
      return null;
    }
    long now = System.nanoTime();
    long typical = host.listeners.statisticsOf(run.invocation.listener()).typicalNanos();
    if (typical > 0 && typical < QUICK_NANOS && now - lendsFrom >= 0) {
      return new Loan(run, now);
    }
    handOver(run, Lane.ORDERED);
    return null;
  }

  private void lend(Loan lent) throws InterruptedException {
    loan.set(lent);
    execute(lent.run, Lane.ORDERED, () -> runAndDrive(lent));
    try {
      returned.acquire();
    } catch (InterruptedException e) {
      session.side().close();
      returned.acquireUninterruptibly();
      throw e;
    }
  }

  private void runAndDrive(Loan first) {
    for (Loan lent = first; lent != null; lent = driveOnLoan()) {
      lent.run.execute();
      if (!loan.compareAndSet(lent, null)) {
        session.outbox().wake();
        return;
      }
    }
    returned.release();
  }

  private @Nullable Loan driveOnLoan() {
    try {
      Loan next = driveUntilOrdered();
      loan.set(next);
      return next;
    } catch (RuntimeException | Error e) {
      failure = e;
      return null;
    }
  }

  private void start(SlotRun run, String lane) {
    host.watch(run);
    if (lane.equals(Lane.ORDERED)) {
      nextOrdered = run;
    } else {
      lendsFrom = System.nanoTime() + CONCURRENT_PAUSE_NANOS;
      handOver(run, lane);
    }
  }

  private void handOver(SlotRun run, String lane) {
    execute(
        run,
        lane,
        () -> {
          run.execute();
          session.outbox().wake();
        });
  }

  private void execute(SlotRun run, String lane, Runnable task) {
    try {
      host.threadsOf(lane).execute(task);
    } catch (RuntimeException | Error e) {
      host.release(run);
      throw e;
    }
  }

  private record Loan(SlotRun run, long since) {}
}
