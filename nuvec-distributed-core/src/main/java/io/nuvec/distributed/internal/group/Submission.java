package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.monitor.Failure;
import io.nuvec.distributed.internal.monitor.Monitor;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Submitted work, and its future. Whoever else completes that, as a time-out does, first fails the
 * group: its caller would go on without calls that the other ranks make.
 */
final class Submission extends CompletableFuture<Void> {
  private final Monitor monitor;
  private final AtomicBoolean decided = new AtomicBoolean();
  private @Nullable Runnable work;

  Submission(Runnable work, Monitor monitor) {
    this.work = work;
    this.monitor = monitor;
  }

  /** Lets go of the work, since a future that is kept must not keep its buffers. */
  void run() {
    Runnable once = work;
    work = null;
    if (once != null) {
      once.run();
    }
  }

  /** Completes the future, and so runs the application's callbacks. */
  void settle(@Nullable Throwable thrown) {
    work = null;
    if (decided.compareAndSet(false, true)) {
      boolean unused = thrown == null ? super.complete(null) : super.completeExceptionally(thrown);
    }
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return giveUp(new CancellationException("cancelled"))
        ? super.cancel(mayInterruptIfRunning)
        : isCancelled();
  }

  @Override
  public boolean completeExceptionally(Throwable cause) {
    return giveUp(cause) && super.completeExceptionally(cause);
  }

  @Override
  public boolean complete(@Nullable Void nothing) {
    return giveUp(new CancellationException("completed early")) && super.complete(null);
  }

  private boolean giveUp(Throwable why) {
    int rank = monitor.wiring().rank();
    String message =
        monitor.ownName() + " gave up calls that it had submitted (" + why.toString() + ")";
    boolean first = decided.compareAndSet(false, true);
    if (first) {
      monitor.end(new Failure(Failure.Kind.PEER_FAILED, rank, message, why));
    }
    return first;
  }
}
