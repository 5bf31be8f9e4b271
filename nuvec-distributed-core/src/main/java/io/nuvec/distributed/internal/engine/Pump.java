package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.engine.CallContext.UnexpectedHeader;
import io.nuvec.distributed.internal.util.Uninlined;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Gives the links that have transfers their turns, and waits when none can move. */
final class Pump implements Uninlined.Step {
  private static final int SWEEPS_BETWEEN_CHECKS = 256;

  private final Supervisor supervisor;
  private final CallStatistics statistics;
  private final Waiter waiter;
  private final QueuedLink[] allLinks;
  private final QueuedLink[] busy;
  private final AtomicBoolean woken = new AtomicBoolean();
  private final Uninlined.Step checking = this::checkSupervisor;
  private final Uninlined.Step yielding = this::yieldOnce;
  private final Uninlined.Step sleeping = this::sleep;
  private volatile boolean nudged;
  private int busyCount;
  private int sweeps;
  private boolean slept;
  private int awaitedPeer;

  Pump(QueuedLink[] allLinks, Waiter waiter, Supervisor supervisor, CallStatistics statistics) {
    this.allLinks = allLinks;
    this.supervisor = supervisor;
    this.statistics = statistics;
    busy = new QueuedLink[allLinks.length];
    this.waiter = waiter;
  }

  void add(QueuedLink queued) {
    if (!queued.listed) {
      queued.listed = true;
      busy[busyCount++] = queued;
    }
  }

  boolean isIdle() {
    return busyCount == 0;
  }

  /** Returns once no link has a transfer left. */
  void finishAll() {
    waiter.reset();
    while (busyCount > 0) {
      uninlined(this);
    }
  }

  void finish(Transfer transfer) {
    waiter.reset();
    while (transfer.pending) {
      uninlined(this);
    }
  }

  void moveWithoutWaiting() {
    do {
      checkAlive();
    } while (sweep());
  }

  /** Waits for bytes on one link while no other is busy. False once it is time to sleep. */
  boolean awaitBriefly(QueuedLink queued) throws IOException {
    waiter.reset();
    awaitedPeer = queued.peer;
    while (queued.link.poll() == 0) {
      if (!waiter.spin() && !Uninlined.run(yielding)) {
        return false;
      }
    }
    return true;
  }

  /** See {@link Exchange#awaitActivity}. */
  boolean awaitActivity() {
    waiter.reset();
    while (!anyHasBytes()) {
      checkAlive();
      if (woken.getAndSet(false)) {
        return anyHasBytes();
      }
      if (!waiter.yieldBetweenCalls()) {
        sleepUntilActivity();
      }
    }
    return true;
  }

  void wake() {
    woken.set(true);
    waiter.wake();
  }

  void nudge() {
    nudged = true;
    waiter.wake();
  }

  void answerNudge() {
    if (nudged) {
      checkAlive();
    }
  }

  RuntimeException failureOf(QueuedLink queued, IOException cause) {
    return cause instanceof UnexpectedHeader header
        ? supervisor.callsDiffer(queued.peer, header.theirs)
        : supervisor.linkBroke(queued.peer, cause);
  }

  void close() {
    waiter.close();
  }

  /** Sweeps the links once, and waits a little if nothing moved. */
  @Override
  public boolean run() {
    if (++sweeps % SWEEPS_BETWEEN_CHECKS == 0 || nudged) {
      checkAlive();
    }
    boolean moved = sweep() || (!waiter.spin() && pause());
    if (moved) {
      waiter.reset();
      if (slept) {
        slept = false;
        supervisor.resumed();
      }
    }
    return moved;
  }

  private void checkAlive() {
    uninlined(checking);
  }

  private boolean checkSupervisor() {
    if (nudged) {
      nudged = false;
    }
    supervisor.checkAlive();
    return true;
  }

  /** Gives each busy link one turn. True if anything moved. */
  private boolean sweep() {
    boolean moved = false;
    for (int i = 0; i < busyCount; i++) {
      QueuedLink queued = busy[i];
      try {
        moved |= queued.takeTurn();
      } catch (IOException e) {
        throw failureOf(queued, e);
      }
      if (queued.isIdle()) {
        queued.listed = false;
        busy[i--] = busy[--busyCount];
      }
    }
    return moved;
  }

  /** Yields or sleeps once. True if something moved after all. */
  private boolean pause() {
    awaitedPeer = findAwaitedPeer();
    return !uninlined(yielding) && uninlined(sleeping);
  }

  private boolean yieldOnce() {
    long before = waiter.waitedNanos();
    boolean yielded = waiter.yieldInACall();
    recordWaitSince(before);
    return yielded;
  }

  private boolean sleep() throws IOException {
    long before = waiter.waitedNanos();
    slept = true;
    waiter.selector();
    supervisor.checkWait(awaitedPeer, before);
    for (int i = 0; i < busyCount; i++) {
      busy[i].prepareSleep(waiter);
    }
    boolean moved = sweep();
    if (!moved && !nudged) {
      waiter.sleep(Waiter.LONGEST_SLEEP_IN_A_CALL);
    }
    waiter.disarm();
    for (QueuedLink queued : allLinks) {
      queued.endSleep();
    }
    recordWaitSince(before);
    return moved;
  }

  private void recordWaitSince(long waitedNanos) {
    if (statistics.isEnabled()) {
      statistics.recordWait(awaitedPeer, waiter.waitedNanos() - waitedNanos);
    }
  }

  private boolean uninlined(Uninlined.Step step) {
    try {
      return Uninlined.run(step);
    } catch (IOException e) {
      throw supervisor.linkBroke(awaitedPeer, e);
    }
  }

  private int findAwaitedPeer() {
    int peer = busy[0].peer;
    for (int i = 0; i < busyCount; i++) {
      if (busy[i].receives.awaitsData()) {
        return busy[i].peer;
      } else if (busy[i].sends.awaitsRoom()) {
        peer = busy[i].peer;
      }
    }
    return peer;
  }

  private boolean anyHasBytes() {
    for (QueuedLink queued : allLinks) {
      try {
        if (queued.link.poll() > 0) {
          return true;
        }
      } catch (IOException e) {
        throw supervisor.linkBroke(queued.peer, e);
      }
    }
    return false;
  }

  private void sleepUntilActivity() {
    try {
      waiter.selector();
      for (QueuedLink queued : allLinks) {
        queued.link.prepareSleep(waiter, /* reading= */ true, /* writing= */ false);
      }
      if (!woken.get() && !nudged && !anyHasBytes()) {
        waiter.sleep(Long.MAX_VALUE);
      }
      waiter.disarm();
      for (QueuedLink queued : allLinks) {
        queued.link.endSleep();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
