package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Connections that have been greeted, and wait for the forming that they belong to. */
final class HeldConnections {
  private static final int MOST = 4096;

  private final Duration patience;

  /** Oldest first. */
  private final Deque<Held> held = new ArrayDeque<>();

  /** No attempt at forming lasts longer than {@code patience}. */
  HeldConnections(Duration patience) {
    this.patience = patience;
  }

  void add(Connection connection) {
    Held newest = new Held(connection, connection.greeting().purpose(), Deadline.after(patience));
    closeIf(newest::replaces);
    held.add(newest);
    if (held.size() > MOST) {
      held.remove().connection().close();
    }
  }

  @Nullable Connection take(int from, Purpose purpose) {
    for (Iterator<Held> all = held.iterator(); all.hasNext(); ) {
      Connection connection = all.next().connection();
      if (connection.greetedAs(from, purpose)) {
        all.remove();
        return connection;
      }
    }
    return null;
  }

  boolean holds(int from, Purpose purpose) {
    return held.stream().anyMatch(one -> one.connection().greetedAs(from, purpose));
  }

  /** Closes those of an attempt that is over. */
  void discard(long session) {
    closeIf(one -> !one.isJoin() && one.purpose().subject() == session);
  }

  /** Closes those that came too late for their attempt. A join waits until it is replaced. */
  void expire() {
    closeIf(one -> !one.isJoin() && one.expiry().hasPassed());
  }

  void close() {
    closeIf(one -> true);
  }

  private void closeIf(Predicate<Held> unwanted) {
    for (Iterator<Held> all = held.iterator(); all.hasNext(); ) {
      Held one = all.next();
      if (unwanted.test(one)) {
        one.connection().close();
        all.remove();
      }
    }
  }

  private record Held(Connection connection, Purpose purpose, Deadline expiry) {
    boolean isJoin() {
      return purpose.role() == Purpose.Role.JOIN;
    }

    /** A rank's newest join replaces its older one, whichever list that was dialled from. */
    boolean replaces(Held older) {
      long subject = isJoin() ? older.purpose.subject() : purpose.subject();
      return older.connection.greetedAs(
          connection.peer(), new Purpose(purpose.role(), purpose.index(), subject));
    }
  }
}
