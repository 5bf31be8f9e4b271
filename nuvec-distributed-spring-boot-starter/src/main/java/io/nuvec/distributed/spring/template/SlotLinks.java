package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Threads;
import io.nuvec.distributed.spring.template.Event.Linked;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A slot's side group on this rank. It forms on a thread of its own, so that rounds go on. */
final class SlotLinks {
  private final Session session;
  private final int slot;
  private @Nullable Communicator links;
  private @Nullable Thread opening;
  private boolean closed;

  SlotLinks(Session session, int slot) {
    this.session = session;
    this.slot = slot;
  }

  synchronized @Nullable Communicator get() {
    return links;
  }

  /** Replaces the links, and tells all ranks how that went. */
  synchronized void open(long id, long pauseMillis) {
    Communicator old = discard();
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

  private @Nullable Communicator discard() {
    Communicator old = links;
    links = null;
    if (old != null) {
      old.abort(old.rank(), "rank " + old.rank() + " has given up the links of this invocation");
    }
    return old;
  }

  private void replace(@Nullable Communicator old, long id, long pauseMillis) {
    String failure = "";
    try {
      if (old != null) {
        // Where links are scarce, the new ones need what the old ones hold.
        old.close();
      }
      Thread.sleep(pauseMillis);
      Communicator group = session.group();
      keep(group.openChild(id));
    } catch (InterruptedException | RuntimeException | Error e) {
      failure = "rank " + session.group().rank() + ": " + e;
    }
    session.outbox().post(List.of(new Linked(slot, failure)));
  }

  private synchronized void keep(Communicator opened) {
    links = opened;
    if (closed) {
      discard();
    }
  }
}
