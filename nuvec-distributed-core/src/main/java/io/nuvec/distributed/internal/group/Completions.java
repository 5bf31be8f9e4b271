package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.util.Threads;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Completes the futures of submitted work, in order. Their callbacks may call the group or wait for
 * a later future. So a thread hands the rest of the queue to another just before it completes one,
 * and it takes only as many threads as there are callbacks running.
 */
final class Completions {

  // Guarded by this. The first entry is the one that a thread is about to take.
  private final Deque<Entry> queue = new ArrayDeque<>();

  // For the thread that has the first entry.
  private Future<?> previous = CompletableFuture.completedFuture(true);

  /** {@code outcome} gives what the work threw. It may wait, and later futures then wait too. */
  void add(Submission submission, Supplier<@Nullable Throwable> outcome) {
    if (enqueue(new Entry(submission, outcome)) && !handOver()) {
      completeNext();
    }
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private void completeNext() {
    for (boolean more = true; more; ) {
      Entry entry = first();
      Throwable thrown = entry.outcome().get();
      // Its thread is a few instructions from that, as a future is done before its callbacks start.
      while (!previous.isDone()) {
        Thread.yield();
      }
      previous = entry.submission();
      more = dequeue() && !handOver();
      entry.submission().settle(thrown);
    }
  }

  /**
   * False if no thread is to be had. The wrong one is then better than a future that never
   * completes.
   */
  private boolean handOver() {
    try {
      Threads.CALLBACKS.execute(this::completeNext);
      return true;
    } catch (OutOfMemoryError e) {
      return false;
    }
  }

  /** Returns whether it is the first, which no thread is on its way to. */
  private synchronized boolean enqueue(Entry entry) {
    queue.add(entry);
    return queue.size() == 1;
  }

  private synchronized Entry first() {
    return queue.element();
  }

  /** Returns whether more are left. */
  private synchronized boolean dequeue() {
    queue.remove();
    return !queue.isEmpty();
  }

  private record Entry(Submission submission, Supplier<@Nullable Throwable> outcome) {}
}
