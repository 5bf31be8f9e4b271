package io.nuvec.distributed.state;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings all members to the best copy among them and their checkpoints. Each decides alike from the
 * same offers, so there is no leader. Every meeting begins with the same calls, since one member's
 * first may be another's routine comparison or last.
 */
final class Meeting {
  /** How long to wait for members that may never come: the finished, or the lost state's holder. */
  static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final Logger log = LoggerFactory.getLogger(ReplicatedState.class);

  private final Group group;
  private final Copy copy;
  private final Layout layout;
  private final @Nullable Checkpoints checkpoints;
  private final long token = Copy.randomName();
  private final long start = System.nanoTime();

  /** With null for {@code checkpoints}, this member leaves its folder alone. */
  Meeting(Group group, Copy copy, Layout layout, @Nullable Checkpoints checkpoints) {
    this.group = group;
    this.copy = copy;
    this.layout = layout;
    this.checkpoints = checkpoints;
  }

  /**
   * What the members have agreed on, now that their copies are the same.
   *
   * @param name tells this meeting from all others
   * @param firstEnd the step at which the first of their runs ends
   * @param comparisonNanos how long this member took over its digests
   */
  record Plan(long name, long firstEnd, long stepsToNextMeeting, long comparisonNanos) {}

  /**
   * Returns once all members have the same copy.
   *
   * @param patient if false, it waits for the others to come only for {@link #PATIENCE}
   */
  Plan hold(long steps, long stepsToNextMeeting, boolean patient)
      throws InterruptedException, ExecutionException {
    if (checkpoints == null) {
      return agree(steps, stepsToNextMeeting, patient);
    }
    checkpoints.claimFolder(token);
    try {
      return agree(steps, stepsToNextMeeting, patient);
    } finally {
      checkpoints.dropClaim();
    }
  }

  private Plan agree(long steps, long stepsToNextMeeting, boolean patient)
      throws InterruptedException, ExecutionException {
    // After this all claims are in place, and all measure their ages at nearly one moment.
    if (patient) {
      group.barrier();
    } else {
      awaitOthersBriefly();
    }
    OptionalLong claimant = checkpoints == null ? OptionalLong.empty() : checkpoints.claimant();
    while (true) {
      Optional<CheckpointFile> stored = checkpoints == null ? Optional.empty() : checkpoints.best();
      List<Offer> offers =
          new Offer(
                  token,
                  layout.digest(),
                  steps,
                  stepsToNextMeeting,
                  copy.position(),
                  stored.map(CheckpointFile::position))
              .exchange(group);
      Optional<Holder> best = bestOf(offers);
      if (best.isEmpty()) {
        awaitWholeCopy();
        continue;
      }
      Holder source = best.get();
      requireSameLayout(offers, source);
      if (source.isLiving()) {
        if (checkpoints != null) {
          checkpoints.setWriter(offers.stream().noneMatch(offer -> isRival(offer, claimant)));
        }
        return follow(source, offers);
      } else if (source.rank() == group.rank()) {
        requireNonNull(checkpoints).resume(stored.orElseThrow());
      }
    }
  }

  private void awaitOthersBriefly() throws InterruptedException, ExecutionException {
    try {
      group.submit(Group::barrier).get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      throw new CallTimeoutException(
          "not all members called run within " + PATIENCE.toSeconds() + " s", e);
    }
  }

  private boolean isRival(Offer offer, OptionalLong claimant) {
    return offer.token() != token && claimant.equals(OptionalLong.of(offer.token()));
  }

  private Plan follow(Holder source, List<Offer> offers) {
    long comparisonNanos =
        group.size() == 1
            ? 0
            : new Heal(group, copy, source.rank(), offers.stream().map(Offer::living).toList())
                .run();
    Offer chosen = offers.get(source.rank());
    long firstEnd = offers.stream().mapToLong(Offer::steps).min().orElseThrow();
    return new Plan(chosen.token(), firstEnd, chosen.stepsToNextMeeting(), comparisonNanos);
  }

  /** Among equals, a living copy goes before a checkpoint, and a lower rank before a higher. */
  private static Optional<Holder> bestOf(List<Offer> offers) {
    List<Holder> holders = new ArrayList<>();
    for (boolean living : new boolean[] {true, false}) {
      for (int rank = 0; rank < offers.size(); rank++) {
        Optional<Position> held = living ? offers.get(rank).living() : offers.get(rank).stored();
        if (held.isPresent()) {
          holders.add(new Holder(rank, living, held.get()));
        }
      }
    }
    Comparator<Position> order = Position.orderOf(holders.stream().map(Holder::position).toList());
    return holders.stream()
        .reduce((best, next) -> order.compare(next.position(), best.position()) > 0 ? next : best);
  }

  /** Once there is work to lose, a member that differs fails alone, and the others go on. */
  private void requireSameLayout(List<Offer> offers, Holder source) {
    long right = offers.get(source.rank()).layout();
    int[] wrong =
        IntStream.range(0, offers.size()).filter(r -> offers.get(r).layout() != right).toArray();
    if (wrong.length == 0) {
      return;
    }
    boolean isWrong = layout.digest() != right;
    String difference = layout.difference(group, isWrong ? group.rank() : wrong[0], source.rank());
    if (source.position().step() == 0) {
      throw new Disagreement(difference);
    } else if (isWrong) {
      throw new IllegalStateException(difference);
    }
    throw new PeerFailedException(wrong[0], group.members().get(wrong[0]).id(), difference, null);
  }

  /** The source of a heal that broke off may only be frozen, or a newcomer may be on its way. */
  private void awaitWholeCopy() throws InterruptedException {
    if (System.nanoTime() - start > PATIENCE.toNanos()) {
      throw new IllegalStateException(
          "no whole copy of the state is left: each member's was being changed when that failed, and"
              + " there is no checkpoint. Start again from step 0 with a new state, and give it a"
              + " checkpoint folder.");
    }
    log.debug("No member has a whole copy of the state. Waiting for one that has.");
    Thread.sleep(100);
  }

  private record Holder(int rank, boolean isLiving, Position position) {}
}
