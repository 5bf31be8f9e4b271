package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.spring.template.Answer.Fate;
import io.nuvec.distributed.spring.template.Event.Ended;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Room for one invocation at a time, with links of its own if its listeners make calls. Every rank
 * keeps the same picture of it, as all hear the same events in the same order.
 */
final class Slot {
  final int index;
  final Pool pool;
  final SlotLinks links;

  private final Session session;
  private final Set<Integer> stuck = new HashSet<>();
  private final @Nullable Ended[] endings;
  private int running;
  private @Nullable Answers answers;
  private @Nullable SlotRun run;
  private int linkVotesDue;
  private String linkFailure = "";

  Slot(Session session, int index, Pool pool) {
    this.session = session;
    this.index = index;
    this.pool = pool;
    links = new SlotLinks(session, index);
    endings = new Ended[session.side().size()];
  }

  /** Returns this rank's part in the invocation, unless it is stuck in an earlier one. */
  @Nullable SlotRun start(Invocation invocation, @Nullable Request caller) {
    Answers awaited = new Answers(invocation, caller, endings.length);
    answers = awaited;
    running = endings.length - stuck.size();
    run = null;
    if (!stuck.contains(session.side().rank())) {
      run = new SlotRun(session, invocation, index, links.get());
      stuck.forEach(run::peerIsAbsent);
    }
    stuck.forEach(rank -> awaited.add(rank, Answer.late(Fate.BUSY)));
    if (caller != null) {
      caller.markStarted(awaited);
    }
    return run;
  }

  void answered(int rank, Answer answer) {
    Objects.requireNonNull(answers).add(rank, answer);
  }

  void stuck(int rank) {
    stuck.add(rank);
    running--;
  }

  void ended(int rank, Ended ending) {
    endings[rank] = ending;
    if (!stuck.remove(rank)) {
      running--;
      if (run != null && rank != run.rank) {
        run.peerEnded(
            rank, answers == null ? Answer.late(Fate.SLOW) : answers.of(rank), ending.calls());
      }
    }
  }

  /** Whether some rank has yet to answer. */
  boolean awaitsAnswers() {
    return answers != null;
  }

  /**
   * Acts on a round's events: ends the request if it can, and says what the slot is now good for.
   */
  State review() {
    boolean idle = running == 0 && stuck.isEmpty();
    String difference = idle && pool.needsLinks ? findDifference() : null;
    if (answers != null) {
      if (answers.allReturned()) {
        session.host().listeners.statisticsOf(answers.listener()).ran(answers.elapsedNanos());
      }
      answers.review(difference);
      answers = answers.areComplete() ? null : answers;
    }
    if (running > 0) {
      return State.BUSY;
    }
    run = null;
    if (!idle) {
      return State.STUCK;
    }
    return difference == null && allLinksAreUp() ? State.READY : State.BROKEN;
  }

  void link(long id, long pauseMillis) {
    linkVotesDue = endings.length;
    linkFailure = "";
    links.open(id, pauseMillis);
  }

  /** Returns whether that was the last rank's word. */
  boolean linked(String failure) {
    if (linkFailure.isEmpty() && !failure.isEmpty()) {
      linkFailure = failure;
      links.cancel();
    }
    return --linkVotesDue == 0;
  }

  /** Why the last linking failed, or nothing. */
  String linkFailure() {
    return linkFailure;
  }

  private boolean allLinksAreUp() {
    for (Ended ending : endings) {
      if (!Objects.requireNonNull(ending).linksAreUp()) {
        return false;
      }
    }
    return true;
  }

  /** A call that had no partner has left bytes on the links, for a later invocation to find. */
  private @Nullable String findDifference() {
    for (int rank = 0; rank < endings.length; rank++) {
      Tally own = callsOf(rank);
      int next = (rank + 1) % endings.length;
      if (own.collectives() > callsOf(next).collectives()) {
        return Failures.returnedWithout(next, "collective", rank);
      }
      for (Map.Entry<Integer, Long> sends : own.sends().entrySet()) {
        if (sends.getValue() > callsOf(sends.getKey()).receivesFrom(rank)) {
          return Failures.returnedWithout(sends.getKey(), "send", rank);
        }
      }
    }
    return null;
  }

  private Tally callsOf(int rank) {
    return Objects.requireNonNull(endings[rank]).calls();
  }

  enum State {
    BUSY,
    /** Only ranks that are long past the deadline still run. The rest can answer without them. */
    STUCK,
    READY,
    /** Idle, but its links cannot be used again. */
    BROKEN
  }
}
