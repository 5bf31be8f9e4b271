package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.control.Threads;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.group.SideGroup;
import io.nuvec.distributed.spring.template.Event.Linked;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A slot's side group on this rank. It forms on a thread of its own, so that rounds go on. */
final class SlotLinks {
  private final Session session;
  private final int slot;
  private @Nullable SideGroup links;
  private @Nullable Thread opening;
  private boolean closed;

  SlotLinks(Session session, int slot) {
    this.session = session;
    this.slot = slot;
  }

  synchronized @Nullable SideGroup get() {
    return links;
  }

  /** Replaces the links, and tells all ranks how that went. */
  synchronized void open(long id, long pauseMillis) {
    SideGroup old = discard();
    opening = Threads.start("nuvec-template-link", () -> replace(old, id, pauseMillis));
  }

  /** Another rank cannot link, so this one need not wait for it. */
  synchronized void cancel() {
    if (opening != null) {
      opening.interrupt();
    }
  }

  /** Never blocks: the node's thread frees the links. */
  synchronized void close() {
    closed = true;
    cancel();
    discard();
  }

  private @Nullable SideGroup discard() {
    SideGroup old = links;
    links = null;
    if (old != null) {
      old.abort("rank " + old.rank() + " has given up the links of this invocation");
    }
    return old;
  }

  private void replace(@Nullable SideGroup old, long id, long pauseMillis) {
    String failure = "";
    try {
      if (old != null) {
        // Where links are scarce, the new ones need what the old ones hold.
        old.close();
      }
      Thread.sleep(pauseMillis);
      FormedGroup group = session.group();
      keep(group.openSide(id, IntStream.range(0, group.size()).boxed().toList()));
    } catch (InterruptedException | RuntimeException | Error e) {
      failure = "rank " + session.group().rank() + ": " + e;
    }
    session.outbox().post(List.of(new Linked(slot, failure)));
  }

  private synchronized void keep(SideGroup opened) {
    links = opened;
    if (closed) {
      discard();
    }
  }
}
