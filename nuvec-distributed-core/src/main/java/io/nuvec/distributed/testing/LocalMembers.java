package io.nuvec.distributed.testing;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An elastic group in this JVM, to which a test adds members and from which it takes them. Each
 * member is a {@link Group} that follows the generations, as the Spring bean does.
 *
 * <pre>{@code
 * try (LocalMembers members = LocalRanks.of(2).elastic()) {
 *   Group newcomer = members.add();
 *   members.call(Group::size); // [3, 3, 3]
 *   members.fail(newcomer);
 *   members.call(Group::size); // [2, 2]
 * }
 * }</pre>
 */
public final class LocalMembers implements AutoCloseable {
  private final GroupConfig config;
  private final Duration limit;
  private final int maxSize;
  private final List<Generations> members = new CopyOnWriteArrayList<>();
  private boolean closed;

  LocalMembers(GroupConfig config, Duration limit) {
    this.config = config;
    this.limit = limit;
    Selection selection = ConfigAccess.of(config).select(/* strict= */ true, config.backend());
    maxSize = ((ElasticLayout) ((Selection.Chosen) selection).layout()).maxSize();
  }

  /** Starts another member, and returns it while it is still joining. */
  public synchronized Group add() {
    if (closed) {
      throw new IllegalStateException("these members are closed");
    }
    Generations member = new Generations(config);
    members.add(member);
    member.start(/* wait= */ false, /* reform= */ true);
    return member.handle();
  }

  /**
   * Ends a member as if its process had died. To have it leave in good order, close it.
   *
   * @throws IllegalArgumentException if it is not one of these members, or has ended
   */
  public void fail(Group member) {
    Generations rejoining = Generations.behind(member);
    if (rejoining == null || !living().contains(rejoining)) {
      throw new IllegalArgumentException(
          "this is not a living member. Give one that add() or members() returned.");
    }
    rejoining.crash("was failed by the test");
  }

  /**
   * Waits until all living members, spares apart, work in one generation.
   *
   * @return them, in rank order
   * @throws GroupUnavailableException if that takes longer than the {@linkplain LocalRanks#within
   *     time limit}
   */
  public List<Group> members() {
    return awaitGeneration().stream().map(Place::member).toList();
  }

  /**
   * Waits as {@link #members} does, and then runs the code on every rank of that generation.
   *
   * @return each rank's result, in rank order
   * @throws RankFailureException with the first failure, or if time runs out. The other ranks are
   *     interrupted.
   */
  public <T extends @Nullable Object> List<T> call(LocalRanks.Computation<T> computation) {
    List<Group> generation = awaitGeneration().stream().map(Place::handle).toList();
    return RankThreads.on(generation, computation).run(limit);
  }

  /** Closes every member. */
  @Override
  public synchronized void close() {
    closed = true;
    members.forEach(Generations::close);
  }

  private List<Place> awaitGeneration() {
    Deadline deadline = Deadline.after(limit);
    while (true) {
      List<Generations> living = living();
      List<Place> places = placesOf(living);
      if (places.size() == Math.min(living.size(), maxSize) && areOneGeneration(places)) {
        return places;
      } else if (deadline.hasPassed() || Thread.currentThread().isInterrupted()) {
        throw new GroupUnavailableException(
            "the members were not one generation within %s: %s"
                .formatted(Deadline.describe(limit), living));
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
    }
  }

  private List<Generations> living() {
    members.removeIf(Generations::isClosed);
    return List.copyOf(members);
  }

  private static List<Place> placesOf(List<Generations> living) {
    List<Place> places = new ArrayList<>();
    for (Generations member : living) {
      try {
        places.add(new Place(member.handle(), member.current(Duration.ZERO)));
      } catch (DistributedException noPlace) {
        // It is a spare, or between two generations.
      }
    }
    places.sort(Comparator.comparingInt(place -> place.handle().rank()));
    return places;
  }

  private static boolean areOneGeneration(List<Place> places) {
    return places.stream().allMatch(place -> place.handle().size() == places.size())
        && places.stream().map(place -> place.handle().generation()).distinct().count() <= 1;
  }

  private record Place(Group member, Group handle) {}
}
