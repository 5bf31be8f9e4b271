package io.nuvec.distributed.spring.shard.internal;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Threads;
import io.nuvec.distributed.spring.template.internal.Bulletin;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.BitSet;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * One {@code Shards} bean in the running application: its {@link Holder}, on the template's rounds
 * and on real threads.
 */
final class ShardSet extends Bulletin {
  private static final Duration CLOSE_LIMIT = Duration.ofSeconds(1);

  /**
   * The latest map, and the generation that its ranks belong to.
   *
   * @param replaced opens with the next. On a monitor, a virtual thread would pin its carrier.
   */
  record View(ShardMap map, Communicator group, CountDownLatch replaced) {
    /** What an owner of one of those shards has said of its loader. */
    Optional<String> failureToLoad(BitSet shards) {
      return map.holdings.keySet().stream()
          .filter(
              rank ->
                  map.assignedTo(rank).intersects(shards)
                      && !map.holdingsOf(rank).failure().isEmpty())
          .map(rank -> "On " + group.nameOf(rank) + ", " + map.holdingsOf(rank).failure())
          .findFirst();
    }

    boolean isInPlace() {
      return map.missing.isEmpty() && map.awaitedBy(group.rank()).isEmpty();
    }
  }

  final Holder holder;
  private final Logger log;
  private final ScheduledThreadPoolExecutor threads;
  private final CountDownLatch joined = new CountDownLatch(1);
  private volatile @Nullable View view;
  private volatile boolean hasBeenInPlace;

  ShardSet(String name, Definition definition, Logger log) {
    super("shards " + name);
    this.log = log;
    // One more, so that slow loaders do not keep the memory of dropped copies.
    threads =
        new ScheduledThreadPoolExecutor(
            definition.parallelLoads() + 1,
            task -> Threads.create("nuvec-shard", task),
            (task, closed) -> Threads.CALLBACKS.execute(task));
    threads.setKeepAliveTime(1, TimeUnit.SECONDS);
    threads.allowCoreThreadTimeOut(true);
    threads.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    holder = new Holder(name, definition, this::inBackground, this::changed);
  }

  /** Null until this member has first met the others. */
  @Nullable View view() {
    return view;
  }

  /** Returns when there is a newer view than that one, or after so long. */
  void awaitChange(@Nullable View seen, long nanos) throws InterruptedException {
    (seen == null ? joined : seen.replaced).await(nanos, TimeUnit.NANOSECONDS);
  }

  /** Whether there has been a moment with all shards ready, this member's own among them. */
  boolean hasBeenInPlace() {
    return hasBeenInPlace;
  }

  /** Why those shards have no copy, as far as their owners have said. */
  String whyMissing(View now, BitSet shards) {
    String failures = now.failureToLoad(shards).map(why -> ". " + why).orElse("");
    return "%s of '%s' %s still to be loaded%s"
        .formatted(
            Bits.describe(shards), holder.name, shards.cardinality() == 1 ? "is" : "are", failures);
  }

  /** Closes the copies, before the beans that they use are destroyed. */
  void close() {
    holder.copies.dropAll();
    threads.shutdown();
    try {
      threads.awaitTermination(CLOSE_LIMIT.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    threads.shutdownNow();
  }

  @Override
  protected byte[] greeting(Communicator group) {
    return holder.greeting(group.memberSince());
  }

  @Override
  protected void greeted(Communicator group, long meeting, Map<Integer, byte[]> greetings)
      throws ProtocolException {
    show(
        holder.greeted(new History.Era(group.generation(), meeting), group.rank(), greetings),
        group);
  }

  @Override
  protected byte[] news() {
    return holder.news();
  }

  @Override
  protected void heard(Map<Integer, byte[]> news) throws ProtocolException {
    show(holder.heard(news), requireNonNull(view).group);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The tasks report their own failures.
  private void inBackground(Runnable task, Duration delay) {
    threads.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  private void show(ShardMap map, Communicator group) {
    View before = view;
    View now = new View(map, group, new CountDownLatch(1));
    if (now.isInPlace() && (before == null || !before.isInPlace())) {
      log.info(
          "All shards of '{}' are ready, and this member holds {} of {}",
          holder.name,
          map.assignedTo(group.rank()).cardinality(),
          map.count);
    }
    hasBeenInPlace |= now.isInPlace();
    view = now;
    (before == null ? joined : before.replaced).countDown();
  }
}
