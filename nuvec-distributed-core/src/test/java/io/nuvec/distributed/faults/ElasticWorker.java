package io.nuvec.distributed.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.FaultyStore;
import io.nuvec.distributed.support.StoreServer;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;

/**
 * A member of an elastic group in a process of its own. It makes checked calls for as long as it
 * lives, takes orders on its input, and prints {@link Event}s.
 */
public final class ElasticWorker {
  /** The argument for calls of all kinds and sizes, in place of small sums. */
  static final String MIXED_CALLS = "mixed-calls";

  private static final long REST_MILLIS = 10;

  private final FaultyStore store = new FaultyStore(StoreServer.ofThisProcess());
  private final Workload workload;
  private volatile long generation;
  private volatile long finished;
  private long lastCallAt;

  private ElasticWorker(boolean mixedCalls) {
    workload = mixedCalls ? new Workload(/* light= */ true) : null;
  }

  public static void main(String[] arguments) throws InterruptedException {
    ElasticWorker worker = new ElasticWorker(List.of(arguments).contains(MIXED_CALLS));
    Thread reader = new Thread(worker::readOrders, "orders");
    reader.setDaemon(true);
    reader.start();
    worker.run();
  }

  private void run() throws InterruptedException {
    GroupConfig config = GroupConfig.fromEnvironment().toBuilder().elasticStore(store).build();
    print("READY", "");
    Group member;
    try {
      member = Distributed.connect(config);
    } catch (DistributedException e) {
      print("REFUSED", e.toString());
      return;
    }
    while (true) {
      try {
        work(member.current(Duration.ofMinutes(5)));
      } catch (GroupClosedException e) {
        return;
      } catch (DistributedException e) {
        print("DOWN", e.toString());
      }
    }
  }

  private void work(Group group) throws InterruptedException {
    generation = group.generation();
    finished = 0;
    boolean onlySums = workload == null || group.size() == 1;
    for (long calls = 0; ; calls++) {
      if (!(onlySums ? Workload.sum(group, 100) : workload.call(group, calls))) {
        print("WRONG", "");
        Runtime.getRuntime().halt(1);
      }
      finished = calls + 1;
      long now = System.currentTimeMillis();
      if (calls == 0) {
        print("PAUSED", Long.toString(lastCallAt == 0 ? 0 : now - lastCallAt));
        print("WORKING", group.members().stream().map(Member::id).collect(joining(",")));
      }
      lastCallAt = now;
      Thread.sleep(REST_MILLIS);
    }
  }

  private void readOrders() {
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(
            order -> {
              switch (order) {
                case "lose-store" -> store.hang();
                case "regain-store" -> store.recover();
                case "usage" -> print("USAGE", Usage.ofThisProcess().encode());
                case "progress" -> print("PROGRESS", "");
                default -> throw new IllegalArgumentException(order);
              }
            });
    Runtime.getRuntime().halt(1);
  }

  private void print(String kind, String text) {
    System.out.println(
        new Event(kind, System.currentTimeMillis(), generation, finished, -1, text).encode());
  }
}
