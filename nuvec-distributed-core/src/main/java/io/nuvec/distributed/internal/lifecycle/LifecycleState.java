package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.group.Communicator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One state of a {@link Lifecycle}, and what it means to a caller.
 *
 * @param latest the newest generation, up or not; null before the first
 * @param failure why that generation failed, if it has
 * @param formingFailure why the last attempt to form the next generation failed, if it has
 */
public record LifecycleState(
    Phase phase,
    @Nullable Communicator latest,
    @Nullable DistributedException failure,
    @Nullable DistributedException formingFailure) {

  static final LifecycleState INITIAL = new LifecycleState(Phase.FORMING, null, null, null);

  public enum Phase {
    /** No generation is up, and nothing has failed: before the first, or between two rosters. */
    FORMING,
    /** The newest generation takes calls. */
    UP,
    /** The newest generation has failed, or an attempt to form the next has. */
    DOWN,
    /** The registry is closed, for good. */
    CLOSED
  }

  static LifecycleState up(Communicator group) {
    return new LifecycleState(Phase.UP, group, null, null);
  }

  LifecycleState superseded() {
    return new LifecycleState(Phase.FORMING, latest, null, null);
  }

  LifecycleState failed(DistributedException cause) {
    return new LifecycleState(Phase.DOWN, latest, cause, null);
  }

  LifecycleState formingFailed(DistributedException cause) {
    return new LifecycleState(Phase.DOWN, latest, failure, cause);
  }

  LifecycleState closed() {
    return new LifecycleState(Phase.CLOSED, latest, failure, null);
  }

  /** Whether the last generation was superseded, and no attempt to form the next has failed. */
  public boolean isChangingOver() {
    return phase == Phase.FORMING && latest != null;
  }

  /** The newest generation, unless it is known to be down. */
  @Nullable Communicator live() {
    return phase == Phase.UP ? latest : null;
  }

  GroupHealth health() {
    if (latest == null) {
      return GroupHealth.down(refusal());
    }
    GroupHealth health = latest.health();
    if (phase == Phase.CLOSED) {
      return GroupHealth.down(refusal()).withDetails(health.details());
    }
    if (formingFailure == null) {
      return health;
    }
    Map<String, String> details = new LinkedHashMap<>(health.details());
    details.put("forming", String.valueOf(formingFailure.getMessage()));
    return health.withDetails(details);
  }

  /** Why no call can be served now. */
  DistributedException refusal() {
    if (phase == Phase.CLOSED) {
      return new GroupClosedException("the group is closed");
    }
    DistributedException cause =
        latest == null ? formingFailure : latest.health().cause().orElse(null);
    String summary = latest == null ? "the group has not formed yet" : "the group is down";
    return new GroupUnavailableException(
        cause == null ? summary : summary + ": " + cause.getMessage(), cause);
  }
}
