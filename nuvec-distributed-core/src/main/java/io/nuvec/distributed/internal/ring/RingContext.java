package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.control.Identity;
import io.nuvec.distributed.internal.control.Listener;
import io.nuvec.distributed.internal.control.Purpose;
import org.jspecify.annotations.Nullable;

/**
 * What all parts of one forming share.
 *
 * @param parent the group that this one is a side group of
 */
record RingContext(
    GroupSettings settings,
    RingLayout layout,
    Identity self,
    Listener listener,
    FormingWait waiting,
    @Nullable Parent parent) {

  boolean isSide() {
    return parent != null;
  }

  Purpose join() {
    return new Purpose(Purpose.Role.JOIN, isSide(), 0, parent == null ? 0 : parent.session());
  }

  HostPort addressOf(int rank, int index) {
    return layout.hosts().get(rank).get(index);
  }

  Awaited leftIsMissing() {
    int left = layout.left();
    return new Awaited(
        "rank %d was not dialled by rank %d".formatted(layout.rank(), left),
        "it listens on " + addressOf(layout.rank(), 0),
        "Start rank %d at %s".formatted(left, addressOf(left, 0)));
  }

  Awaited cannotReach(int index, String why) {
    int right = layout.right();
    return new Awaited(
        "rank %d could not reach rank %d at %s"
            .formatted(layout.rank(), right, addressOf(right, index)),
        why,
        "Start rank " + right);
  }

  /** What a side group takes over from the main one. */
  record Parent(long session, long generation, boolean mesh) {}
}
