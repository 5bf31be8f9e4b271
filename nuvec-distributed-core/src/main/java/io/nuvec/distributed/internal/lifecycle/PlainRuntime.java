package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.Communicator;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The runtime of a group that has one generation, or that is known only as a {@link Group}. */
record PlainRuntime(Group group) implements GroupRuntime {
  @Override
  public @Nullable Communicator communicator(Duration wait) {
    // Asking a group of one generation for its current one would form it again.
    Communicator only = Communicator.behind(group);
    return only != null ? only : Communicator.behind(group.current(wait));
  }

  @Override
  public boolean isElastic() {
    return false;
  }

  @Override
  public boolean isUpOrChanging() {
    return group.health().isUp();
  }

  @Override
  public List<String> recentCalls() {
    try {
      Communicator own = communicator(Duration.ZERO);
      return own == null ? List.of() : own.recentCalls();
    } catch (DistributedException betweenGenerations) {
      return List.of();
    }
  }
}
