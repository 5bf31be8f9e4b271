package io.nuvec.distributed.state;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/**
 * Where a whole copy stands.
 *
 * @param history a random name for the line of steps that began from one state at step 0
 * @param ageNanos the time since that history's first step, as the processes that held it measured
 *     it. A checkpoint does not age.
 * @param meeting the meeting after which the last step was computed. Members that were apart may
 *     each have computed a step, in groups that round differently, so only copies that agree in
 *     this too must have the same bits.
 */
record Position(long history, long ageNanos, long step, long meeting) {
  /** Puts the oldest history among these last, and in it the furthest. At step 0 all are equal. */
  static Comparator<Position> orderOf(Collection<Position> positions) {
    Map<Long, Long> ages = new HashMap<>();
    positions.forEach(each -> ages.merge(each.history, each.ageNanos, Math::max));
    return Comparator.<Position>comparingLong(
            each -> each.step == 0 ? -1 : ages.getOrDefault(each.history, 0L))
        .thenComparingLong(each -> each.step == 0 ? 0 : each.history)
        .thenComparingLong(Position::step);
  }

  /** Whether the two must have the same bits. */
  boolean isTwinOf(Position other) {
    return step > 0 && step == other.step && history == other.history && meeting == other.meeting;
  }
}
