package io.nuvec.distributed.spring.template;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All slots, by pool, and the getting of their links. Every rank keeps the same picture. */
final class Slots {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);
  private static final long RETRY_PAUSE_MILLIS = 1000;

  private final List<Pool> pools = new ArrayList<>();
  private final Map<String, Pool> byLane = new HashMap<>();
  private final List<Slot> slots = new ArrayList<>();
  private long lastLinkId;

  /** Side groups get the ids after {@code lastLinkId}, so none is mistaken for an earlier one. */
  Slots(Session session, List<Catalog.PoolPlan> plans, long lastLinkId) {
    this.lastLinkId = lastLinkId;
    for (Catalog.PoolPlan plan : plans) {
      Pool pool = new Pool(pools.size(), plan.lane(), plan.needsLinks());
      pools.add(pool);
      byLane.put(pool.lane, pool);
      for (; pool.size < plan.slots(); pool.size++) {
        Slot slot = new Slot(session, slots.size(), pool);
        slots.add(slot);
        (pool.needsLinks ? pool.unlinked : pool.ready).add(slot);
      }
    }
  }

  List<Pool> pools() {
    return pools;
  }

  Pool ordered() {
    return pools.get(0);
  }

  Slot get(int index) {
    return slots.get(index);
  }

  boolean serves(Pool pool, String lane) {
    Pool own = byLane.get(lane);
    return pool.equals(own != null && own.size > 0 ? own : ordered());
  }

  /** Where links are scarce the ordered slot gets its own first, as all others fall back on it. */
  boolean canGrow(Pool pool) {
    return !pool.unlinked.isEmpty() && ordered().linking == 0;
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
    if (!slot.linked(failure)) {
      return;
    }
    slot.pool.linking--;
    if (slot.linkFailure().isEmpty()) {
      slot.pool.ready.add(slot);
    } else if (slot.pool.isOrdered()) {
      log.warn("GroupTemplate's links did not come up, and it tries again: {}", slot.linkFailure());
      pools.stream()
          .filter(pool -> pool.needsLinks && !pool.ready.isEmpty())
          .findFirst()
          .ifPresent(pool -> drop(pool.ready.remove(), slot.linkFailure()));
      link(slot, RETRY_PAUSE_MILLIS);
    } else {
      drop(slot, slot.linkFailure());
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
    slot.link(++lastLinkId, pauseMillis);
  }

  private void drop(Slot slot, String why) {
    Pool pool = slot.pool;
    slot.links.close();
    pool.size -= 1 + pool.unlinked.size();
    pool.unlinked.clear();
    log.warn(
        "listener '{}' runs {} in this generation, for want of links ({})",
        pool.lane,
        pool.size == 0 ? "in the common order" : "at most " + pool.size + " at once",
        why);
  }
}
