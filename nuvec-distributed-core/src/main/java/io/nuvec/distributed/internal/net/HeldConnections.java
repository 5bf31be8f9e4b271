package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Connections that have been greeted, and wait for the forming that they belong to. */
final class HeldConnections {
  private static final int MOST = 4096;

  private final Duration patience;
  private final Map<Slot, Held> held = new LinkedHashMap<>();

  /** No attempt at forming lasts longer than {@code patience}. */
  HeldConnections(Duration patience) {
    this.patience = patience;
  }

  void add(Connection connection) {
    Purpose purpose = connection.greeting().purpose();
    Slot slot = Slot.of(connection.peer(), purpose);
    remove(slot::equals);
    held.put(slot, new Held(connection, Deadline.after(patience)));
    if (held.size() > MOST) {
      remove(held.keySet().iterator().next()::equals);
    }
  }

  @Nullable Connection take(int from, Purpose purpose) {
    Slot slot = Slot.of(from, purpose);
    Held found = held.get(slot);
    if (found == null || !found.connection().greeting().purpose().equals(purpose)) {
      return null;
    }
    held.remove(slot);
    return found.connection();
  }

  boolean holds(int from, Purpose purpose) {
    return held.containsKey(Slot.of(from, purpose));
  }

  /** Closes those of an attempt that is over. */
  void discard(long session) {
    remove(slot -> !slot.isJoin() && slot.purpose().session() == session);
  }

  /** Closes those that came too late for their attempt. A join waits until it is replaced. */
  void expire() {
    remove(slot -> !slot.isJoin() && Objects.requireNonNull(held.get(slot)).expiry().hasPassed());
  }

  void close() {
    remove(slot -> true);
  }

  private void remove(Predicate<Slot> unwanted) {
    for (Iterator<Map.Entry<Slot, Held>> all = held.entrySet().iterator(); all.hasNext(); ) {
      Map.Entry<Slot, Held> next = all.next();
      if (unwanted.test(next.getKey())) {
        next.getValue().connection().close();
        all.remove();
      }
    }
  }

  private record Held(Connection connection, Deadline expiry) {}

  /** A join's session is left out, so that a rank's newest join replaces any older one. */
  private record Slot(int from, Purpose purpose) {
    static Slot of(int from, Purpose purpose) {
      long session = purpose.role() == Purpose.Role.JOIN ? 0 : purpose.session();
      return new Slot(from, new Purpose(purpose.role(), purpose.index(), session));
    }

    boolean isJoin() {
      return purpose.role() == Purpose.Role.JOIN;
    }
  }
}
