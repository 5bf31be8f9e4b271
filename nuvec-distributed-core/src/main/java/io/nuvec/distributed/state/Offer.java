package io.nuvec.distributed.state;

import io.nuvec.distributed.Group;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * What a member brings to a {@link Meeting}.
 *
 * @param token random, and new at each meeting
 * @param layout the digest of its {@link Layout}
 * @param steps where its run ends
 * @param stepsToNextMeeting how many it proposes to take before the next comparison
 * @param living its copy, if that is whole
 * @param stored the best checkpoint in its folder
 */
record Offer(
    long token,
    long layout,
    long steps,
    long stepsToNextMeeting,
    Optional<Position> living,
    Optional<Position> stored) {
  private static final Position NONE = new Position(0, 0, -1, 0);

  /** Every member's offer, in rank order. */
  List<Offer> exchange(Group group) {
    LongBuffer mine = LongBuffer.allocate(12);
    mine.put(token).put(layout).put(steps).put(stepsToNextMeeting);
    for (Position each : List.of(living.orElse(NONE), stored.orElse(NONE))) {
      mine.put(each.history()).put(each.ageNanos()).put(each.step()).put(each.meeting());
    }
    return Arrays.stream(Peers.gather(group, mine.array()))
        .map(LongBuffer::wrap)
        .map(in -> new Offer(in.get(), in.get(), in.get(), in.get(), position(in), position(in)))
        .toList();
  }

  private static Optional<Position> position(LongBuffer in) {
    return Optional.of(new Position(in.get(), in.get(), in.get(), in.get()))
        .filter(position -> !position.equals(NONE));
  }
}
