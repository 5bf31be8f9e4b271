package io.nuvec.distributed.internal.elastic;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;

/**
 * Since when no generation has worked without this process. The protocol knows what the store has
 * shown. But a store that forgets can let a second group arise, which only that group's members can
 * tell of. For the thread that links.
 */
final class Tenure {
  /** A member that has been away for more generations than this counts as from another group. */
  private static final int MOST_REMEMBERED = 1024;

  private final Deque<Long> ownSessions = new ArrayDeque<>();
  private long lastSession;
  private long since;

  /** That of the last generation that it linked, or 0. */
  long lastSession() {
    return lastSession;
  }

  /** Others may finish linking a generation although this process does not. */
  void linking(Generation generation) {
    ownSessions.add(generation.session());
    if (ownSessions.size() > MOST_REMEMBERED) {
      ownSessions.remove();
    }
  }

  /**
   * Returns the first generation of its tenure.
   *
   * @param lastSessions of the generations that the members come from
   */
  long linked(Standing place, Set<Long> lastSessions) {
    lastSession = place.generation().session();
    since =
        ownSessions.containsAll(lastSessions)
            ? Math.max(since, place.memberSince())
            : place.generation().number();
    return since;
  }
}
