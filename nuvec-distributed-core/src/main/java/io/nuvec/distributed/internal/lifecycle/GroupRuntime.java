package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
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

  /** The last changes of members that this process has seen, oldest first. */
  default List<MemberChange> changes() {
    return List.of();
  }

  /** While a group of fixed size forms: the ranks that are known to be missing now. */
  default List<Integer> missingRanks() {
    return List.of();
  }

  /** The runtime of a group that follows the generations, as the starter's own does. */
  interface Following extends GroupRuntime {
    /** Stands for the default group of a {@code GroupRegistry}. Bad settings throw here. */
    static Following ofRegistry(Object registry) {
      return new Generations(RegistryAccess.cacheOf(registry));
    }

    Group handle();

    /**
     * Begins to form generations. An elastic group never waits and always forms again, or its other
     * members would wait for this one.
     *
     * @param wait whether to wait for the first generation, and not to try in the background until
     *     it forms. A group of one is always up on return.
     * @param reform whether to form again after each failure
     */
    void start(boolean wait, boolean reform);

    /**
     * Runs the work on both ranks of a private pair, once for each kind of link that the group may
     * use.
     */
    void practise(Consumer<Communicator> work);

    /** Whether this process waits for a place in an elastic group that is full. */
    boolean isSpare();

    /** Frees the links and ports of a generation that is down. Never blocks. */
    void evict();

    /**
     * Has {@code current} call this with the generation and its own wait, before it returns. It may
     * block or throw.
     */
    void beforeLending(BiConsumer<Communicator, Duration> action);

    /** Adds an observer, and brings it up to date. */
    void observe(GroupObserver observer);

    /**
     * How many generations have failed. One that was superseded or closed with the rest has not.
     */
    long failures();

    /** Totals over all generations. */
    CallStatistics statistics();
  }
}
