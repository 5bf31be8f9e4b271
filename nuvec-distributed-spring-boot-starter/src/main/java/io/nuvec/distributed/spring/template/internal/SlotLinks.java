package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.spring.template.internal.Event.Linked;
import org.jspecify.annotations.Nullable;

/** A slot's links on this rank. They open on a helper thread, so that the rounds go on. */
final class SlotLinks {
  private final RoundContext context;
  private final int slot;

  // Guarded by this.
  private @Nullable Links links;
  private @Nullable Thread opening;
  private int reportsDue;
  private String failure = "";
  private boolean closed;

  SlotLinks(RoundContext context, int slot) {
    this.context = context;
    this.slot = slot;
  }

  synchronized @Nullable Links get() {
    return links;
  }

  /** Why some rank could not open them the last time, or nothing. */
  synchronized String failure() {
    return failure;
  }

  /** Replaces the links, and reports to all ranks how that went. */
  synchronized void open(long id, long pauseMillis) {
    reportsDue = context.size();
    failure = "";
    Links old = discard();
    TemplateThreads.HELPERS.execute(
        () -> context.links().runOrFail(() -> replace(old, id, pauseMillis)));
  }

  /** Takes one rank's report, and returns whether it was the last. */
  synchronized boolean countReport(String reported) {
    failure = failure.isEmpty() ? reported : failure;
    interruptIfFutile();
    return --reportsDue == 0;
  }

  /** Never blocks: the monitor's thread frees the links. */
  synchronized void close() {
    closed = true;
    interruptIfFutile();
    discard();
  }

  private void replace(@Nullable Links old, long id, long pauseMillis) {
    String report = "";
    try {
      if (old != null) {
        // Where links are scarce, the new ones need what the old ones hold.
        old.close();
      }
      setOpening(Thread.currentThread());
      Thread.sleep(pauseMillis);
      keep(context.generation().open(id));
    } catch (InterruptedException | RuntimeException e) {
      report = context.nameOf(context.rank()) + ": " + e;
    } finally {
      setOpening(null);
    }
    context.outbox().post(new Linked(slot, report));
  }

  private synchronized void setOpening(@Nullable Thread thread) {
    opening = thread;
    interruptIfFutile();
  }

  private void interruptIfFutile() {
    if (opening != null && (closed || !failure.isEmpty())) {
      opening.interrupt();
    }
  }

  private synchronized void keep(Links opened) {
    links = opened;
    if (closed) {
      discard();
    }
  }

  private @Nullable Links discard() {
    Links old = links;
    links = null;
    if (old != null) {
      old.abort(context.nameOf(context.rank()) + " has given up the links of this invocation");
    }
    return old;
  }
}
