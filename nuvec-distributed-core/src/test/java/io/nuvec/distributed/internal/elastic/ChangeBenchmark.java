package io.nuvec.distributed.internal.elastic;

import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.internal.lifecycle.GroupObserver;
import io.nuvec.distributed.support.FaultyStore;
import io.nuvec.distributed.support.SharedFolder;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Times changes of an idle elastic group, and counts its calls to the store. All members share this
 * JVM, with a key, TCP links and a file store. A change lasts from when the first member's
 * generation is down until the last member has the next.
 */
public final class ChangeBenchmark implements GroupObserver {
  private static final int ROUNDS = 5;
  private static final Duration REST = Duration.ofSeconds(30);
  private static final Duration LIMIT = Duration.ofMinutes(2);

  private static final Duration BETWEEN_CHANGES = Duration.ofSeconds(1);

  private final FaultyStore store;
  private final GroupConfig config;
  private final List<Generations> members = new ArrayList<>();
  private final AtomicLong firstDown = new AtomicLong();
  private final AtomicLong lastUp = new AtomicLong();

  private ChangeBenchmark(SharedFolder folder) {
    store = new FaultyStore(folder.open());
    config =
        GroupConfig.builder()
            .elasticStore(store)
            .key(Trial.KEY)
            .set("shared-memory", "false")
            .set("ring.advertise", "127.0.0.1")
            .build();
  }

  /** The arguments are the sizes. */
  public static void main(String[] arguments) throws Exception {
    System.out.printf(
        "Medians of %d changes, with the store's reads and writes; at rest, over %d s%n"
            + "| Members | Join | Goodbye of rank 0 | Death of rank 0 | Reads at rest | Writes at rest |%n"
            + "|---|---|---|---|---|---|%n",
        ROUNDS, REST.toSeconds());
    for (String size : arguments.length > 0 ? arguments : new String[] {"4", "16", "64"}) {
      try (SharedFolder folder = SharedFolder.start()) {
        ChangeBenchmark benchmark = new ChangeBenchmark(folder);
        try {
          benchmark.run(Integer.parseInt(size));
        } finally {
          benchmark.members.forEach(Generations::close);
        }
      }
    }
  }

  @Override
  public void formed(Communicator group) {
    lastUp.accumulateAndGet(System.nanoTime(), Math::max);
    group.whenDown(() -> firstDown.compareAndSet(0, System.nanoTime()));
  }

  private void run(int size) throws InterruptedException {
    measure(() -> Stream.generate(() -> this).limit(size).forEach(ChangeBenchmark::add));
    List<Change> joins = new ArrayList<>();
    List<Change> goodbyes = new ArrayList<>();
    List<Change> deaths = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      goodbyes.add(measure(() -> removeRankZero().close()));
      joins.add(measure(this::add));
      deaths.add(measure(() -> removeRankZero().crash("was failed by the benchmark")));
      joins.add(measure(this::add));
    }
    long reads = store.reads();
    long writes = store.writes();
    Thread.sleep(REST.toMillis());
    System.out.printf(
        "| %d | %s | %s | %s | %.1f/s | %.2f/s |%n",
        size,
        describe(joins),
        describe(goodbyes),
        describe(deaths),
        (double) (store.reads() - reads) / REST.toSeconds(),
        (double) (store.writes() - writes) / REST.toSeconds());
  }

  private void add() {
    Generations member = new Generations(config);
    member.observe(this);
    member.start(false, true);
    members.add(member);
  }

  private Generations removeRankZero() {
    Generations first = members.stream().filter(one -> one.rank() == 0).findAny().orElseThrow();
    members.remove(first);
    return first;
  }

  private Change measure(Runnable cause) throws InterruptedException {
    Thread.sleep(BETWEEN_CHANGES.toMillis());
    long before = members.isEmpty() ? 0 : members.get(0).generation();
    long reads = store.reads();
    long writes = store.writes();
    firstDown.set(0);
    cause.run();
    await()
        .atMost(LIMIT)
        .pollInterval(Duration.ofMillis(20))
        .until(
            () ->
                members.stream()
                    .allMatch(one -> one.generation() > before && one.size() == members.size()));
    return new Change(
        (lastUp.get() - firstDown.get()) / 1_000_000,
        store.reads() - reads,
        store.writes() - writes);
  }

  private static String describe(List<Change> changes) {
    return "%d ms, %d r, %d w"
        .formatted(
            median(changes, Change::millis),
            median(changes, Change::reads),
            median(changes, Change::writes));
  }

  private static long median(List<Change> changes, ToLongFunction<Change> figure) {
    return changes.stream().mapToLong(figure).sorted().toArray()[changes.size() / 2];
  }

  private record Change(long millis, long reads, long writes) {}
}
