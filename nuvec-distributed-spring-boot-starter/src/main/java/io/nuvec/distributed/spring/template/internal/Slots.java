package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.spring.template.GroupTemplate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All slots, by pool, and when they get links. Every rank keeps the same picture. */
final class Slots {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);
  private static final long RETRY_PAUSE_MILLIS = 1000;

  final List<Pool> pools;
  private final Pool ordered;
  private final Map<String, Pool> byName = new HashMap<>();
  private final List<Slot> slots = new ArrayList<>();
  private long lastLinkId;

  /** Begins to link the ordered slot. */
  Slots(RoundContext context, List<Greeting> ranks) {
    lastLinkId = Greeting.greatestId(ranks);
    pools = Catalog.pools(ranks, context.host().listeners);
    ordered = pools.get(0);
    for (Pool pool : pools) {
      byName.put(pool.name, pool);
      for (int i = 0; i < pool.size; i++) {
        Slot slot = new Slot(context, slots.size(), pool);
        slots.add(slot);
        (pool.needsLinks ? pool.unlinked : pool.ready).add(slot);
      }
    }
    grow(ordered);
  }

  Slot get(int index) {
    return slots.get(index);
  }

  /** Whether that pool takes the requests that wait for the named one, which may have no slots. */
  boolean serves(Pool pool, String name) {
    Pool own = byName.get(name);
    return pool.equals(own != null && own.size > 0 ? own : ordered);
  }

  /** Where links are scarce the ordered slot gets its own first, as all others fall back on it. */
  boolean canGrow(Pool pool) {
    return !pool.unlinked.isEmpty() && ordered.linking == 0;
  }

  void grow(Pool pool) {
    if (canGrow(pool)) {
      link(pool.unlinked.remove(), 0);
    }
  }

  /** Puts a slot where it belongs, after a round with news of its invocation. */
  void review(Slot slot) {
    slot.pool.stuck.remove(slot);
    switch (slot.review()) {
      case READY -> slot.pool.ready.push(slot);
      case STUCK -> slot.pool.stuck.add(slot);
      case BROKEN -> link(slot, 0);
      case BUSY -> {}
    }
  }

  void linked(Slot slot, String failure) {
    if (!slot.links.countReport(failure)) {
      return;
    }
    slot.pool.linking--;
    String why = slot.links.failure();
    if (why.isEmpty()) {
      slot.pool.ready.add(slot);
    } else if (slot.pool.isOrdered()) {
      log.warn("GroupTemplate's links did not come up, and it tries again: {}", why);
      pools.stream()
          .filter(pool -> pool.needsLinks && !pool.ready.isEmpty())
          .findFirst()
          .ifPresent(pool -> drop(pool.ready.remove(), why));
      link(slot, RETRY_PAUSE_MILLIS);
    } else {
      drop(slot, why);
    }
  }

  boolean anyAwaitsAnswers() {
    return slots.stream().anyMatch(Slot::awaitsAnswers);
  }

  void close() {
    slots.forEach(slot -> slot.links.close());
  }

  private void link(Slot slot, long pauseMillis) {
    slot.pool.linking++;
    slot.links.open(++lastLinkId, pauseMillis);
  }

  private void drop(Slot slot, String why) {
    Pool pool = slot.pool;
    slot.links.close();
    pool.size -= 1 + pool.unlinked.size();
    pool.unlinked.clear();
    log.warn(
        "listener '{}' runs {} in this generation, since links are scarce ({})",
        pool.name,
        pool.size == 0 ? "in the common order" : "at most " + pool.size + " at once",
        why);
  }
}
