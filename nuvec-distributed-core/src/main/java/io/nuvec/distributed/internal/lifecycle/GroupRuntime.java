package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.Communicator;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the starter may know of a group beyond {@link Group}. The starter has it as a bean. */
public interface GroupRuntime {
  /** The runtime of any group, also of one that the application has made or implements. */
  static GroupRuntime of(Group group) {
    Generations followed = Generations.behind(group);
    return followed != null ? followed : new PlainRuntime(group);
  }

  /**
   * The communicator behind {@link Group#current}, which waits and throws as that does. Null if the
   * group is not this library's.
   */
  @Nullable Communicator communicator(Duration wait);

  boolean isElastic();

  /** Whether a generation is up, or the next is expected after a join or a goodbye. */
  boolean isUpOrChanging();

  /** The last calls of the newest generation, even if it has failed. */
  List<String> recentCalls();
}
