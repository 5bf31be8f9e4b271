package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.internal.group.Communicator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One invocation's listener on this rank, held to its deadline. A subclass tells the other ranks
 * how it went.
 */
abstract class Run implements Watchdog.Watched {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);

  final ListenerHost host;
  final Invocation invocation;
  final int rank;

  private final long deadline;

  // Guarded by this.
  private @Nullable Thread thread;
  private boolean overdue;
  private boolean stopped;
  private boolean ended;

  Run(ListenerHost host, Invocation invocation, Communicator group) {
    this.host = host;
    this.invocation = invocation;
    rank = group.rank();

    deadline = System.nanoTime() + invocation.remainingNanos();
  }

  /** What the listener makes its calls on. There is none if no rank's listener takes one. */
  abstract @Nullable ListenerGroup handle();

  private @Nullable Group group() {
    ListenerGroup calls = handle();
    return calls == null ? null : calls.handle();
  }

  /** The deadline has passed before the listener's end. Runs under this lock, once at most. */
  abstract void overran(boolean begun);

  /** The listener has thrown in time. Returns false if it only passes on a call's failure. */
  abstract boolean threw(Throwable thrown);

  /** Runs the listener, unless it is too late. Gives its result if it has one that is wanted. */
  final Payload callListener() {
    if (!begin()) {
      end();
      return Payload.NULL;
    }
    return host.observations.observeListener(
        invocation, host.listeners.statisticsOf(invocation.listener()).listener, rank, this::call);
  }

  @Override
  public boolean tick(long now) {
    checkDeadline(now);
    return true;
  }

  /** For a shutdown. */
  final synchronized void stop() {
    stopped = true;
    interrupt();
  }

  final synchronized boolean hasEnded() {
    return ended;
  }

  final synchronized boolean isOverdue() {
    return overdue;
  }

  final long nanosOverdue(long now) {
    return now - deadline;
  }

  final void checkDeadline(long now) {
    if (nanosOverdue(now) > 0 && becomeOverdue()) {
      log.warn(Failures.overran(invocation.listener(), "rank " + rank));
    }
  }

  private Payload call(Consumer<Throwable> observeError) {
    Payload result = Payload.NULL;
    Throwable thrown = null;
    try {
      result = host.listeners.run(invocation, rank, group());
    } catch (Throwable e) {
      thrown = e;
    }
    end();
    ListenerGroup handle = handle();
    if (handle != null && handle.isInCall()) {
      thrown = new IllegalStateException("it returned while another thread was using its Group");
    }
    if (thrown != null) {
      if (!isOverdue() && threw(thrown)) {
        log.warn("listener '{}' failed on rank {}", invocation.listener(), rank, thrown);
      }
      observeError.accept(thrown);
    }
    return result;
  }

  private boolean begin() {
    checkDeadline(System.nanoTime());
    synchronized (this) {
      thread = overdue || stopped ? null : Thread.currentThread();
      if (stopped && !overdue) {
        boolean unused = threw(new GroupClosedException("rank " + rank + " is shutting down"));
      }
      return thread != null;
    }
  }

  final void end() {
    checkDeadline(System.nanoTime());
    synchronized (this) {
      ended = true;
      thread = null;
    }
    ListenerGroup handle = handle();
    if (handle != null) {
      handle.close();
    }
    // The interrupt was for the listener. A shutdown also closes the queue, so it is not lost.
    Thread.interrupted();
  }

  private synchronized boolean becomeOverdue() {
    if (overdue || ended) {
      return false;
    }
    overran(thread != null);
    overdue = true;
    interrupt();
    return true;
  }

  /** Never this thread: a listener may close its own context, or find the deadline in a call. */
  private void interrupt() {
    if (thread != null
        && thread != Thread.currentThread()
        && host.listeners.isInterruptible(invocation.listener())) {
      thread.interrupt();
    }
  }
}
