package io.nuvec.distributed.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.FaultyStore;
import io.nuvec.distributed.support.StoreServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;

/**
 * A member of an elastic group in a process of its own. It runs the manual's loop: in each
 * generation it copies rank 0's {@link State}, and then makes one checked call for each step. It
 * takes orders on its input, and prints {@link Event}s.
 */
public final class ElasticWorker {
  static final String GROUP = "app";

  /** The argument for calls of all kinds and sizes, in place of small sums. */
  static final String MIXED_CALLS = "mixed-calls";

  /** The argument for sums of 160 KB. */
  static final String LARGE_SUMS = "large-sums";

  /**
   * The argument for four steps a second in place of a hundred, where many groups share a machine.
   */
  static final String FEW_STEPS = "few-steps";

  /** The argument for a store that hangs until the order {@code regain-store}. */
  static final String WITHOUT_STORE = "without-store";

  private final RosterStore realStore = StoreServer.ofThisProcess();
  private final FaultyStore store = new FaultyStore(realStore);
  private final Workload workload;
  private final int sumCount;
  private final long restMillis;
  private volatile Group member;
  private volatile State state = new State(ProcessHandle.current().pid(), 0);
  private volatile long generation;
  private volatile long finished;
  private long lastCallAt;

  /**
   * What an application would hate to lose.
   *
   * @param origin the process whose blank state this grew from
   */
  record State(long origin, long steps) {
    static State decode(String text) {
      String[] parts = text.split(" ", 2);
      return new State(Long.parseLong(parts[0]), Long.parseLong(parts[1]));
    }

    String encode() {
      return origin + " " + steps;
    }
  }

  private ElasticWorker(List<String> arguments) {
    workload = arguments.contains(MIXED_CALLS) ? new Workload(/* light= */ true) : null;
    sumCount = arguments.contains(LARGE_SUMS) ? 40_000 : 100;
    restMillis = arguments.contains(FEW_STEPS) ? 250 : 10;
  }

  public static void main(String[] arguments) throws InterruptedException {
    ElasticWorker worker = new ElasticWorker(List.of(arguments));
    if (List.of(arguments).contains(WITHOUT_STORE)) {
      worker.loadDriver();
      worker.store.hang();
    }
    Thread reader = new Thread(worker::readOrders, "orders");
    reader.setDaemon(true);
    reader.start();
    worker.run();
  }

  /** So that a time limit does not count it. */
  private void loadDriver() {
    try {
      realStore.read(GROUP);
    } catch (IOException e) {
      print("COLD", e.toString());
    }
  }

  private void run() throws InterruptedException {
    GroupConfig config = GroupConfig.fromEnvironment().toBuilder().elasticStore(store).build();
    print("READY", "");
    try {
      member = Distributed.connect(config);
    } catch (DistributedException e) {
      print("REFUSED", e.toString());
      return;
    }
    while (true) {
      try {
        Group group = member.current(Duration.ofMinutes(5));
        generation = group.generation();
        finished = 0;
        copyState(group);
        work(group);
      } catch (PeerFailedException | GroupUnavailableException | CallTimeoutException e) {
        print("DOWN", e.toString());
      } catch (GroupClosedException e) {
        return;
      } catch (DistributedException e) {
        giveUp("the manual's loop does not catch " + e);
      }
    }
  }

  private void copyState(Group group) {
    long[] copy = {state.origin(), state.steps()};
    group.broadcast(TypedBuffer.of(copy), 0);
    print("HAD", state.encode());
    state = new State(copy[0], copy[1]);
    print("RESUMED", state.encode());
  }

  private void work(Group group) throws InterruptedException {
    boolean onlySums = workload == null || group.size() == 1;
    for (long calls = 0; ; calls++) {
      if (!(onlySums ? Workload.sum(group, sumCount) : workload.call(group, calls))) {
        giveUp("a wrong result");
      }
      state = new State(state.origin(), state.steps() + 1);
      finished = calls + 1;
      long now = System.currentTimeMillis();
      if (calls == 0) {
        print("PAUSED", Long.toString(lastCallAt == 0 ? 0 : now - lastCallAt));
        print("WORKING", group.members().stream().map(Member::id).collect(joining(",")));
      }
      lastCallAt = now;
      Thread.sleep(restMillis);
    }
  }

  private void readOrders() {
    try (BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      for (String order = orders.readLine(); order != null; order = orders.readLine()) {
        obey(order.split(" ", 2));
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      giveUp("an order failed: " + e);
    }
    Runtime.getRuntime().halt(1);
  }

  private void obey(String[] order) throws IOException, InterruptedException {
    switch (order[0]) {
      case "lose-store" -> {
        store.hang();
        store.awaitWrites();
      }
      case "lose-store-after-writing" -> store.hangAfterWriting(order[1]);
      case "slow-store" -> store.delayEachCall(Duration.ofMillis(Long.parseLong(order[1])));
      case "lag-store" -> store.lag(GROUP);
      case "regain-store" -> store.recover();
      case "await-store-call" -> {
        while (store.reads() == 0) {
          Thread.sleep(50);
        }
      }
      case "usage" -> print("USAGE", Usage.ofThisProcess().encode());
      case "health" -> print("HEALTH", member.health().toString());
      case "progress" -> print("PROGRESS", state.encode());
      default -> throw new IllegalArgumentException(order[0]);
    }
  }

  private void giveUp(String why) {
    print("WRONG", why);
    Runtime.getRuntime().halt(1);
  }

  private void print(String kind, String text) {
    System.out.println(
        new Event(kind, System.currentTimeMillis(), generation, finished, -1, text).encode());
  }
}
