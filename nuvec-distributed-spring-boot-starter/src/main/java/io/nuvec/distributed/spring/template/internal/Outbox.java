package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.spring.template.internal.Event.Answered;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What other threads have for this rank's next round. */
final class Outbox {
  /** Results are taken until they pass this, so that a round's message stays within bounds. */
  private static final int ENOUGH_BYTES = 1 << 20;

  private final Links links;
  private final Queue<List<Event>> batches = new ConcurrentLinkedQueue<>();

  Outbox(Links links) {
    this.links = links;
  }

  void post(Event event) {
    add(List.of(event));
    links.wake();
  }

  /** The events go out together. Unlike {@link #post}, this does not wake the rounds. */
  void add(List<Event> events) {
    batches.add(events);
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
