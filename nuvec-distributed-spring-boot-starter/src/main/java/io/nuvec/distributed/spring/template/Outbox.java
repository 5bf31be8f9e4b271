package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.spring.template.Event.Answered;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What other threads have for this rank's next round. */
final class Outbox {
  /** Results are taken until they pass this, so that a round's message stays within bounds. */
  private static final int ENOUGH_BYTES = 1 << 20;

  private final Communicator side;
  private final Queue<List<Event>> batches = new ConcurrentLinkedQueue<>();

  Outbox(Communicator side) {
    this.side = side;
  }

  /** The events go out in one round. */
  void post(List<Event> events) {
    add(events);
    wake();
  }

  /** As {@link #post}, but the caller must see to it that a round follows. */
  void add(List<Event> events) {
    batches.add(events);
  }

  void wake() {
    side.wake();
  }

  /** For a thread that cannot post what the ranks wait for. They all start afresh. */
  void giveUp(Throwable cause) {
    side.abort(cause);
  }

  void drainTo(List<Event> events) {
    long bytes = 0;
    while (bytes < ENOUGH_BYTES && !batches.isEmpty()) {
      for (Event event : batches.remove()) {
        events.add(event);
        bytes += event instanceof Answered answered ? answered.answer().result().bytes().length : 0;
      }
    }
  }
}
