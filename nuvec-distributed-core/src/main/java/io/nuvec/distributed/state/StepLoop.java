package io.nuvec.distributed.state;

import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.PeerFailedException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Alternates meetings and steps, through any number of generations.
 *
 * <p>A step changes the state only after its last call, so a failure leaves each copy whole, and at
 * most one step behind another of its generation. The next {@link Meeting} rolls all forward.
 *
 * <p>A run ends with a meeting and a barrier. Whoever has passed the meeting knows that all are
 * done, and returns even if the barrier fails. Whoever has passed the barrier knows that all know,
 * so it may exit at once. No protocol can also cover a failure in that last meeting, which some
 * pass and others do not. So a member that has all the steps waits for the others only so long.
 */
final class StepLoop {
  private static final Logger log = LoggerFactory.getLogger(ReplicatedState.class);
  private static final Duration FORMING_WAIT = Duration.ofMinutes(1);

  private final Copy copy;
  private final @Nullable Checkpoints checkpoints;
  private final Layout layout;
  private final Pace pace = new Pace();

  /** The generation and the members of the last meeting that this member saw to its end. */
  private long metIn;

  private List<Member> metWith = List.of();

  StepLoop(Copy copy, @Nullable Checkpoints checkpoints) {
    this.copy = copy;
    this.checkpoints = checkpoints;
    layout = new Layout(copy);
  }

  void run(Group group, long steps, StepFunction function) {
    if (copy.step() > steps || (copy.step() == steps && !hasNewMembers(group))) {
      return;
    }
    try {
      retry(group, steps, function);
    } finally {
      if (checkpoints != null) {
        checkpoints.endRun();
      }
    }
  }

  /** If so, they may need the state, though there is no step left to take. */
  private boolean hasNewMembers(Group group) {
    return metWith.isEmpty()
        || copy.position().isEmpty()
        || (group.health().isUp()
            && (group.generation() != metIn || !group.members().equals(metWith)));
  }

  private void retry(Group group, long steps, StepFunction function) {

    while (true) {
      Group generation;
      try {
        generation = group.current(FORMING_WAIT);
      } catch (GroupUnavailableException e) {
        if (finishAlone(steps, e)) {
          return;
        }
        log.warn("Still waiting for the group, at step {}: {}", copy.step(), e.getMessage());
        continue;
      } catch (IllegalStateException e) {
        // This group does not form again.
        DistributedException failure = group.health().cause().orElseThrow(() -> e);
        if (finishAlone(steps, failure)) {
          return;
        }
        throw failure;
      }
      if ("mlx".equals(generation.health().details().get("wire"))) {
        throw new UnsupportedOperationException(
            "ReplicatedState needs the nuvec wire, but this ring speaks MLX's. Take the MLX processes out of it, or bring the ranks in step yourself.");
      }
      // Only after a change can the others have ended their run without this member.
      boolean mayBeLate = generation.generation() > 1 && !generation.equals(group);
      try {
        work(generation, steps, function, !(mayBeLate && hasAllSteps(steps)));
        return;
      } catch (Disagreement e) {
        // So that the next run compares again, even if it has no step to take.
        metWith = List.of();
        throw e;
      } catch (Exception | Error e) {
        DistributedException failure = mendable(e, generation);
        if (failure instanceof CallTimeoutException && finishAlone(steps, failure)) {
          return;
        }
        log.debug("Going on from step {} in the next generation", copy.step(), failure);
      }
    }
  }

  private void work(Group group, long steps, StepFunction function, boolean patient)
      throws Exception {
    Meeting.Plan plan =
        new Meeting(group, copy, layout, checkpoints)
            .hold(steps, pace.stepsToNextMeeting(), patient);
    if (copy.step() < steps) {
      announceStart(group);
    }
    metIn = group.generation();
    metWith = group.members();
    while (true) {
      if (copy.step() < plan.firstEnd()) {
        takeSteps(group, plan, function);
      } else if (part(group, steps)) {
        return;
      }
      plan =
          new Meeting(group, copy, layout, /* checkpoints= */ null)
              .hold(steps, pace.stepsToNextMeeting(), /* patient= */ true);
    }
  }

  private void takeSteps(Group group, Meeting.Plan plan, StepFunction function) throws Exception {
    long start = System.nanoTime();
    long count = Math.min(plan.stepsToNextMeeting(), plan.firstEnd() - copy.step());
    for (long i = 0; i < count; i++) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      Runnable change = function.compute(new NextStep(copy.step(), group, copy.seed));
      Objects.requireNonNull(change, "compute returned null. Return what applies the step.");
      copy.apply(change, plan.name());
      if (checkpoints != null) {
        checkpoints.afterStep();
      }
    }
    pace.observe(count, System.nanoTime() - start, plan.comparisonNanos());
  }

  /** Lets go the members whose run ends here, and returns whether this is one. */
  private boolean part(Group group, long steps) {
    if (checkpoints != null && checkpoints.isWriter()) {
      checkpoints.writeNow();
    }
    try {
      group.barrier();
    } catch (PeerFailedException | GroupUnavailableException | CallTimeoutException e) {
      if (copy.step() < steps) {
        throw e;
      } else if (checkpoints != null) {
        // The writer may be the one that has died.
        checkpoints.writeNow();
      }
    }
    return copy.step() >= steps;
  }

  private boolean hasAllSteps(long steps) {
    return steps > 0 && (copy.step() >= steps || storedEnd(steps).isPresent());
  }

  private Optional<CheckpointFile> storedEnd(long steps) {
    return checkpoints == null
        ? Optional.empty()
        : checkpoints.best().filter(file -> file.position().step() >= steps);
  }

  /** Ends the run without the others, if this member or its folder has all the steps. */
  private boolean finishAlone(long steps, DistributedException reason) {
    if (checkpoints != null && copy.step() < steps) {
      storedEnd(steps).ifPresent(checkpoints::resume);
    }
    if (steps == 0 || copy.step() < steps) {
      return false;
    }
    log.warn(
        "This member has all {} steps, and ends without hearing that the others have: {}",
        steps,
        reason.getMessage());
    if (checkpoints != null) {
      checkpoints.writeNow();
    }
    return true;
  }

  /** Says so whenever the steps ahead may have been taken before. */
  private void announceStart(Group group) {
    Member self = group.members().get(group.rank());
    List<Member> others = metWith.stream().filter(member -> !member.equals(self)).toList();
    if (copy.step() == 0 && group.rank() == 0) {
      log.atLevel(group.generation() > 1 ? Level.WARN : Level.INFO)
          .log("Starting at step 0: no member has taken a step, and there is no checkpoint");
    } else if (!others.isEmpty() && others.stream().noneMatch(member -> isIn(group, member))) {
      log.warn(
          "Going on from step {} with none of the members that this one last worked with. If they"
              + " have finished, it repeats their steps, unless they share a checkpoint folder.",
          copy.step());
    }
  }

  private static boolean isIn(Group group, Member member) {
    return group.members().stream().anyMatch(each -> each.id().equals(member.id()));
  }

  /** Ends the generation. Returns the failure if forming again can mend it, and else throws it. */
  private static DistributedException mendable(Throwable thrown, Group generation) {
    Throwable cause = thrown;
    while ((cause instanceof CompletionException || cause instanceof ExecutionException)
        && cause.getCause() != null) {
      cause = cause.getCause();
    }
    if (cause instanceof PeerFailedException
        || cause instanceof GroupUnavailableException
        || cause instanceof CallTimeoutException) {
      // It may be a sub-group's, or this member's alone, while the others wait in a call.
      if (generation.health().isUp()) {
        generation.abort(cause);
      }
      return (DistributedException) cause;
    }
    generation.abort(cause);
    if (thrown instanceof RuntimeException unchecked) {
      throw unchecked;
    } else if (thrown instanceof Error error) {
      throw error;
    } else if (thrown instanceof InterruptedException) {
      Thread.currentThread().interrupt();
      throw new GroupClosedException("the thread was interrupted in run", thrown);
    }
    throw new CompletionException(thrown);
  }

  private record NextStep(long number, Group group, long seed) implements Step {
    @Override
    public int[] share(int samples, int batch) {
      return Sampler.share(seed, number, samples, batch, group.rank(), group.size());
    }
  }
}
