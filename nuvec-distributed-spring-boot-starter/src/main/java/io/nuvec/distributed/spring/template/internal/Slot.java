package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.spring.template.internal.Answer.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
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

  private final RoundContext context;
  private final Set<Integer> stuck = new HashSet<>();
  private final List<Links.Usage> usages;
  private int running;
  private @Nullable Answers answers;
  private @Nullable Run run;

  Slot(RoundContext context, int index, Pool pool) {
    this.context = context;
    this.index = index;
    this.pool = pool;
    links = new SlotLinks(context, index);
    usages = new ArrayList<>(Collections.nCopies(context.size(), Links.Usage.NONE));
  }

  /** Returns this rank's part in the invocation, unless it is stuck in an earlier one. */
  Optional<Run> start(Invocation invocation, @Nullable Request caller) {
    Answers awaited =
        new Answers(invocation, caller, context.size(), context.links().communicator.names());
    answers = awaited;
    running = context.size() - stuck.size();
    run = null;
    if (!stuck.contains(context.rank())) {
      run = new Run(context, invocation, this);
      stuck.forEach(run::peerIsAbsent);
    }
    stuck.forEach(rank -> awaited.add(rank, Answer.late(Outcome.BUSY)));
    if (caller != null) {
      caller.markStarted(awaited);
    }
    return Optional.ofNullable(run);
  }

  void answered(int rank, Answer answer) {
    Objects.requireNonNull(answers).add(rank, answer);
  }

  void stuck(int rank) {
    stuck.add(rank);
    running--;
  }

  void ended(int rank, Links.Usage usage) {
    usages.set(rank, usage);
    if (!stuck.remove(rank)) {
      running--;
      if (run != null && rank != context.rank()) {
        run.peerEnded(rank, answers == null ? Answer.late(Outcome.SLOW) : answers.of(rank), usage);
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
    String difference =
        idle && pool.needsLinks
            ? Links.Usage.findUnmatchedCall(usages, context.links().communicator.names())
            : null;
    if (answers != null) {
      if (answers.allReturned()) {
        context.host().listeners.statisticsOf(answers.listener()).ran(answers.elapsedNanos());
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
    return difference == null && usages.stream().allMatch(Links.Usage::up)
        ? State.READY
        : State.BROKEN;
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
