package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.control.Dialer;
import io.nuvec.distributed.internal.control.Purpose.Role;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Four processes with a key make checked calls through one fault after another. Rank 0's links are
 * encrypted TCP, one of them through a proxy, and the rest are shared memory. Ranks 0 and 1 are
 * never killed, so that a leak would add up in them.
 */
@Command(
    name = "scripts/soak",
    description = "Injects seeded random faults into a running group, and checks every result.",
    showDefaultValues = true)
public final class Soak implements Callable<Integer> {
  private static final int SIZE = 4;
  private static final List<Integer> KEPT = List.of(0, 1);
  private static final int TIMEOUT_MILLIS = 2000;

  /** The pool keeps as many buffers as were ever in use at once, which timing varies by a link. */
  private static final long POOL_SLACK_KIB = 1536;

  @Option(names = "--faults", paramLabel = "N", description = "How many faults.")
  private int faults = 200;

  @Option(names = "--seed", paramLabel = "S", description = "Chooses the faults and their victims.")
  private long seed = 1;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  @CommandLine.Spec CommandLine.Model.CommandSpec spec;

  private Cluster cluster;
  private Proxy proxy;
  private Random random;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Soak()).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (faults < 1) {
      throw new CommandLine.ParameterException(spec.commandLine(), "--faults must be 1 or more");
    }
    random = new Random(seed);
    try (Cluster ranks = new Cluster(SIZE, /* sharedMemory= */ true);
        Proxy between = new Proxy(ranks.address(1))) {
      cluster = ranks;
      proxy = between;
      cluster.set(Setting.KEY, Trial.KEY).set(0, Setting.SHARED_MEMORY, false);
      cluster.set(Setting.TIMEOUT, TIMEOUT_MILLIS + "ms").set(Setting.FORM_TIMEOUT, 60);
      cluster.route(0, 1, proxy.address()).form();
      soak();
    }
    System.out.printf("%d faults, seed %d: no wrong result, no hang, no growth%n", faults, seed);
    return 0;
  }

  private void soak() throws Exception {
    long generation = inject(Fault.CLOSE, cluster.work());
    // A group opens a selector, two descriptors, only when one of its calls first has to sleep.
    cluster.order("pause 500", List.of(SIZE - 1));
    cluster.work();
    List<Usage> before = KEPT.stream().map(this::usage).toList();
    List<Fault> deck = new ArrayList<>();
    for (int number = 1; number <= faults; number++) {
      if (deck.isEmpty()) {
        deck.addAll(List.of(Fault.values()));
        Collections.shuffle(deck, random);
      }
      System.out.printf("%4d ", number);
      generation = inject(deck.remove(0), generation);
    }
    for (int rank : KEPT) {
      assertNoGrowth(rank, before.get(rank));
    }
  }

  /** Returns the generation in which all ranks work again. */
  private long inject(Fault fault, long generation) throws Exception {
    int victim = fault.kills ? KEPT.size() + random.nextInt(2) : random.nextInt(SIZE);
    System.out.printf("%-18s ", fault.name().toLowerCase(Locale.ROOT).replace('_', ' '));
    Thread.sleep(random.nextInt(50));
    long start = System.nanoTime();
    boolean fails = strike(fault, victim);
    if (fails) {
      cluster.await("UP", cluster.ranks());
    }
    long next = cluster.work();
    assertThat(next).as("the generation").isEqualTo(fails ? generation + 1 : generation);
    long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
    System.out.printf("generation %d at work after %d ms%n", next, millis);
    return next;
  }

  /** Checks what the ranks make of the fault, and returns whether it fails the group. */
  private boolean strike(Fault fault, int victim) throws Exception {
    switch (fault) {
      case KILL -> restart(victim);
      case KILL_TWO -> restart(2, 3);
      case KILL_WHILE_FORMING -> killWhileForming(victim);
      case TERMINATE -> {
        cluster.signal(victim, "TERM");
        cluster.awaitBlameOn(victim);
        cluster.child(victim).awaitExit(Trial.SOON);
        cluster.start(victim);
      }
      case EXIT_AFTER_CALL -> {
        cluster.exitAfterCall(victim);
        cluster.start(victim);
      }
      case LONG_STOP -> {
        cluster.signal(victim, "STOP");
        cluster.awaitBlameOn(victim);
        cluster.signal(victim, "CONT");
      }
      case SHORT_STOP -> {
        cluster.signal(victim, "STOP");
        Thread.sleep(random.nextInt(TIMEOUT_MILLIS / 2));
        cluster.signal(victim, "CONT");
      }
      case LATE -> cluster.order("pause " + random.nextInt(2 * TIMEOUT_MILLIS), List.of(victim));
      case CLOSE, INTERRUPT -> {
        cluster.order(fault.name().toLowerCase(Locale.ROOT), List.of(victim));
        cluster.awaitBlameOn(victim);
      }
      case DIFFERENT_CALL -> {
        cluster.order("differ", List.of(victim));
        awaitAllDown("CallMismatchException");
      }
      case RESET -> {
        proxy.reset(anyRole());
        awaitAllDown("lost its link");
      }
      case FLIPPED_BIT, REPEATED_RECORD -> {
        int bit = random.nextInt();
        proxy.alter(
            Set.of(anyRole()), 0, fault == Fault.FLIPPED_BIT ? Proxy.flipBit(bit) : Proxy::repeat);
        awaitAllDown("altered");
      }
      case STRANGERS -> pester(victim);
    }
    return fault != Fault.SHORT_STOP && fault != Fault.LATE && fault != Fault.STRANGERS;
  }

  private void restart(Integer... victims) {
    Arrays.stream(victims).forEach(cluster::kill);
    cluster.awaitBlameOn(victims);
    Arrays.stream(victims).forEach(cluster::start);
  }

  private void killWhileForming(int victim) throws Exception {
    cluster.kill(2);
    cluster.kill(3);
    cluster.awaitBlameOn(2, 3);
    cluster.start(victim);
    pester(victim);
    Thread.sleep(random.nextInt(300));
    cluster.kill(victim);
    cluster.start(2);
    cluster.start(3);
  }

  private void pester(int rank) throws IOException {
    try (Trial strangers = new Trial()) {
      strangers.pester(cluster.address(rank));
    }
  }

  private Role anyRole() {
    return random.nextBoolean() ? Role.DATA : Role.JOIN;
  }

  private void awaitAllDown(String text) {
    assertThat(cluster.await("DOWN", cluster.ranks())).allMatch(down -> down.text().contains(text));
  }

  private Usage usage(int rank) {
    cluster.order("usage", List.of(rank));
    return Usage.decode(cluster.await("USAGE", rank).text());
  }

  /** It asks again for a while, as a rank keeps a stranger's socket for the handshake's limit. */
  private void assertNoGrowth(int rank, Usage before) {
    await()
        .atMost(Dialer.HANDSHAKE_LIMIT.plus(Trial.SOON))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofSeconds(2))
        .untilAsserted(
            () -> {
              Usage now = usage(rank);
              System.out.printf("rank %d: at first %s; now %s%n", rank, before, now);
              assertThat(now.threads()).isLessThanOrEqualTo(before.threads());
              assertThat(now.descriptors()).isLessThanOrEqualTo(before.descriptors());
              assertThat(now.directKib()).isLessThanOrEqualTo(before.directKib() + POOL_SLACK_KIB);
            });
  }

  private enum Fault {
    KILL(true),
    KILL_TWO(true),
    KILL_WHILE_FORMING(true),
    TERMINATE(true),
    EXIT_AFTER_CALL(true),
    LONG_STOP(false),
    SHORT_STOP(false),
    LATE(false),
    CLOSE(false),
    INTERRUPT(false),
    DIFFERENT_CALL(false),
    RESET(false),
    FLIPPED_BIT(false),
    REPEATED_RECORD(false),
    STRANGERS(false);

    final boolean kills;

    Fault(boolean kills) {
      this.kills = kills;
    }
  }
}
