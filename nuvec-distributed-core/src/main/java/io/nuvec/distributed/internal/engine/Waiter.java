package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.link.Sleeper;
import io.nuvec.distributed.internal.net.SharedSelector;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.RunningClock;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** How a call waits: it spins briefly, then yields, then sleeps. */
final class Waiter implements Sleeper {
  private static final int SHARED_MEMORY_SPINS = 200;

  /** Covers the pauses within a large call, each of which a wake-up would lengthen. */
  private static final long YIELD_IN_A_CALL = 2_000_000;

  /** Shorter, or a steady trickle of work would keep a core busy. */
  private static final long YIELD_BETWEEN_CALLS = 500_000;

  /**
   * When all peers are on other hosts, a thread that shares this core is none of them, and yielding
   * to it cannot help.
   */
  private static final long YIELD_BESIDE_OTHER_WORK = 50_000;

  /** About what a sleep and a wake-up cost, for when processor time is rationed. */
  private static final long YIELD_UNDER_A_QUOTA = 20_000;

  /** A call wakes this often to check on its group. */
  static final long LONGEST_SLEEP_IN_A_CALL = TimeUnit.MILLISECONDS.toNanos(100);

  /** A yield that takes this long has run another thread, so spinning would only hold it up. */
  private static final long CROWDED_NANOS = 1_500;

  /**
   * A yield that takes this long gave a whole time slice to a thread that does not yield back, such
   * as another program's. A sleeper would have been woken ahead of it, so yielding stops for a
   * while if it happens twice in a row.
   */
  private static final long HOGGED_NANOS = 700_000;

  private static final long HOGGED_PAUSE_NANOS = 20_000_000;

  /**
   * In a new process the thread that takes whole time slices, from this rank or its peer, is the
   * JIT compiler, which should have them. Sleeping then would also give it the JDK's selector to
   * compile. So a process spends this long in yields before it heeds hogs and the shorter limits.
   */
  private static final AtomicLong PATIENCE_OF_PROCESS = new AtomicLong(TimeUnit.SECONDS.toNanos(3));

  /** A few time slices. */
  private static final long YIELD_WHILE_PATIENT = 15_000_000;

  private static final long SHORTEST_NAP = TimeUnit.MICROSECONDS.toNanos(50);
  private static final long LONGEST_NAP = TimeUnit.MILLISECONDS.toNanos(5);
  private static final long MILLISECOND = TimeUnit.MILLISECONDS.toNanos(1);

  private final CpuQuota quota = CpuQuota.OF_PROCESS;
  private final int spinLimit;
  private final boolean peersAreElsewhere;
  private final List<SelectionKey> armed = new ArrayList<>();
  private final RunningClock clock = new RunningClock(2 * LONGEST_SLEEP_IN_A_CALL);
  private volatile @Nullable SharedSelector selector;
  private boolean polling;
  private boolean crowded;
  private int spins;
  private boolean timing;
  private long since;
  private long now;
  private long yieldsFrom;
  private long lastHogged = yieldsFrom - 2 * HOGGED_PAUSE_NANOS;

  Waiter(boolean sharesMemory, boolean peersAreElsewhere) {
    // Spinning pays only where a look at the links costs no system call.
    spinLimit = sharesMemory ? SHARED_MEMORY_SPINS : 0;
    this.peersAreElsewhere = peersAreElsewhere;
  }

  /** Starts afresh, as something has moved. */
  void reset() {
    spins = 0;
    timing = false;
  }

  /** Spins once, or returns false when the time for that is over. */
  boolean spin() {
    if (crowded || spins >= spinLimit) {
      return false;
    }
    spins++;
    Thread.onSpinWait();
    return true;
  }

  /** Yields once in a call, or returns false when it is time to sleep. */
  boolean yieldInACall() {
    if (quota.isScarce()) {
      return yieldOnce(YIELD_UNDER_A_QUOTA);
    } else if (crowded && peersAreElsewhere) {
      return yieldOnce(YIELD_BESIDE_OTHER_WORK);
    } else if (PATIENCE_OF_PROCESS.get() <= 0) {
      return yieldOnce(YIELD_IN_A_CALL);
    }
    long before = waitedNanos();
    yieldsFrom = now;
    boolean yielded = yieldOnce(YIELD_WHILE_PATIENT);
    PATIENCE_OF_PROCESS.addAndGet(yielded ? before - waitedNanos() : 0);
    return yielded;
  }

  boolean yieldBetweenCalls() {
    return yieldOnce(quota.isScarce() ? YIELD_UNDER_A_QUOTA : YIELD_BETWEEN_CALLS);
  }

  @SuppressWarnings("ThreadPriorityCheck") // Nothing depends on it but speed.
  private boolean yieldOnce(long limitNanos) {
    now = clock.read();
    if (!timing) {
      timing = true;
      since = now;
    }
    if (now - since > limitNanos || now - yieldsFrom < 0) {
      return false;
    }
    // A virtual thread that yields is taken up again ahead of those that have just been woken.
    if (Thread.currentThread() instanceof BackgroundCaller || VirtualThreads.isCurrent()) {
      return false;
    }
    Thread.yield();
    long before = now;
    now = clock.read();
    crowded = now - before > CROWDED_NANOS;
    if (now - before > HOGGED_NANOS) {
      if (before - lastHogged < 2 * HOGGED_PAUSE_NANOS) {
        yieldsFrom = now + HOGGED_PAUSE_NANOS;
      }
      lastHogged = now;
    }

    spins = spinLimit;
    return true;
  }

  /** How long this wait has lasted, not counting its spins or time for which it was stopped. */
  long waitedNanos() {
    return timing ? now - since : 0;
  }

  @Override
  public void wakeOn(SocketChannel channel, int operations) throws IOException {
    Selector open = selector();
    SelectionKey key = channel.keyFor(open);
    armed.add(key == null ? channel.register(open, operations) : key.interestOps(operations));
  }

  @Override
  public void wakeToPoll() {
    polling = true;
  }

  /** Must precede the last check before a sleep, for {@link #wake} to be sure to end that sleep. */
  Selector selector() throws IOException {
    SharedSelector open = selector;
    if (open == null) {
      open = new SharedSelector();
      selector = open;
    }
    return open.get();
  }

  /** Sleeps until a link or {@link #wake} ends it, at most about {@code limitNanos}. */
  void sleep(long limitNanos) throws IOException {
    long nanos = limitNanos;
    if (polling) {
      nanos = Math.min(nanos, Math.max(SHORTEST_NAP, Math.min(waitedNanos() / 8, LONGEST_NAP)));
    }
    if (nanos < MILLISECOND) {
      LockSupport.parkNanos(nanos);
    } else if (VirtualThreads.selectingBlocksCarrier()) {
      VirtualThreads.selectElsewhere(
          selector(), Math.min(nanos, LONGEST_SLEEP_IN_A_CALL) / MILLISECOND);
    } else {
      selector().select(key -> {}, nanos / MILLISECOND);
    }
    now = clock.read();
  }

  /** Forgets what the links asked for. */
  void disarm() {
    for (int i = 0; i < armed.size(); i++) {
      armed.get(i).interestOps(0);
    }
    armed.clear();
    polling = false;
  }

  /** Safe from any thread. */
  void wake() {
    SharedSelector open = selector;
    if (open != null) {
      open.wake();
    }
  }

  void close() {
    Sockets.closeQuietly(selector);
  }
}
