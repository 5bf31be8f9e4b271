package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Four ranks make checked calls through one fault after another: first the {@link ProcessFaults},
 * and then, with four new ranks, the {@link NetworkFaults}.
 */
@Command(
    name = "scripts/soak",
    description = "Injects seeded random faults into a running group, and checks every result.",
    showDefaultValues = true)
public final class Soak implements Callable<Integer> {
  /** The ranks that are never killed, so that a leak would add up in them. */
  private static final List<Integer> KEPT = List.of(0, 1);

  /** The pool keeps as many buffers as were ever in use at once, which timing varies by a link. */
  private static final long POOL_SLACK_KIB = 1536;

  @Option(names = "--faults", paramLabel = "N", description = "How many faults.")
  private int faults = 200;

  @Option(names = "--seed", paramLabel = "S", description = "Chooses the faults and their victims.")
  private long seed = 1;

  @Option(
      names = "--only",
      paramLabel = "KIND",
      split = ",",
      description = "process, network, or faults as the output names them, such as long-cut.")
  private List<String> only = List.of("process", "network");

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "The ranks' timeout. Raise it on a busy machine.")
  private int timeoutSeconds = 2;

  @Option(
      names = "--elastic",
      description = "Faults of an elastic group and its store, in place of the others. Needs root.")
  private boolean elastic;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  @CommandLine.Spec CommandLine.Model.CommandSpec spec;

  private Random random;
  private int injected;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Soak()).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (faults < 1 || timeoutSeconds < 1) {
      throw new CommandLine.ParameterException(
          spec.commandLine(), "--faults and --timeout must be 1 or more");
    }
    random = new Random(seed);
    Duration timeout = Duration.ofSeconds(timeoutSeconds);
    if (elastic) {
      ElasticSoak.run(faults, random, timeout);
      System.out.printf(
          "%d faults, seed %d: no wrong result, no hang, no lost state, no second group, no growth%n",
          faults, seed);
      return 0;
    }
    List<Enum<?>> dealt = deal(only.stream().flatMap(this::faultsNamed).distinct().toList());
    List<ProcessFaults.Fault> ofProcesses = select(dealt, ProcessFaults.Fault.class);
    List<NetworkFaults.Fault> ofNetwork = select(dealt, NetworkFaults.Fault.class);
    if (!ofProcesses.isEmpty()) {
      try (ProcessFaults injector = new ProcessFaults(random, timeout)) {
        soak(injector, ofProcesses);
      }
    }
    if (!ofNetwork.isEmpty()) {
      try (NetworkFaults injector = new NetworkFaults(random, timeout, seed % 2 != 0)) {
        soak(injector, ofNetwork);
      }
    }
    System.out.printf(
        "%d faults (%d of the network), seed %d: no wrong result, no hang, no false UP, no growth%n",
        faults, ofNetwork.size(), seed);
    return 0;
  }

  private Stream<Enum<?>> faultsNamed(String name) {
    List<Enum<?>> process = List.of(ProcessFaults.Fault.values());
    List<Enum<?>> network = List.of(NetworkFaults.Fault.values());
    List<Enum<?>> all = Stream.concat(process.stream(), network.stream()).toList();
    List<Enum<?>> named =
        switch (name) {
          case "process" -> process;
          case "network" -> network;
          default -> all.stream().filter(fault -> nameOf(fault).equals(name)).toList();
        };
    if (named.isEmpty()) {
      throw new CommandLine.ParameterException(
          spec.commandLine(),
          "--only takes process, network or %s, but not '%s'"
              .formatted(all.stream().map(Soak::nameOf).toList(), name));
    }
    return named.stream();
  }

  /** Every kind comes once before any comes again. */
  private List<Enum<?>> deal(List<Enum<?>> kinds) {
    List<Enum<?>> dealt = new ArrayList<>();
    while (dealt.size() < faults) {
      List<Enum<?>> deck = new ArrayList<>(kinds);
      Collections.shuffle(deck, random);
      dealt.addAll(deck);
    }
    return dealt.subList(0, faults);
  }

  private static <F> List<F> select(List<Enum<?>> faults, Class<F> family) {
    return faults.stream().filter(family::isInstance).map(family::cast).toList();
  }

  private <F extends Enum<F>> void soak(FaultInjector<F> injector, List<F> ofFamily)
      throws IOException, InterruptedException {
    Cluster cluster = injector.cluster();
    long filesBefore = injector.sharedMemoryFiles();
    long generation = warmUp(cluster);
    List<Usage> before = settledUsage(cluster);
    boolean working = true;
    for (F fault : ofFamily) {
      if (!working && (injector.needsCalls(fault) || random.nextInt(3) == 0)) {
        cluster.work();
        working = true;
      }
      System.out.printf(
          "%4d %-20s %-8s ", ++injected, nameOf(fault), working ? "in calls" : "idle");
      Thread.sleep(random.nextInt(50));
      long start = System.nanoTime();
      if (injector.inject(fault)) {
        generation++;
        working = false;
        assertThat(cluster.await("WIRE", cluster.ranks()))
            .allMatch(wire -> wire.text().contains("wire=nuvec"));
        assertThat(cluster.await("UP", cluster.ranks()))
            .noneMatch(up -> up.text().contains("none"));
        // This makes a data connection the busiest, which is how the next fault finds one.
        cluster.sum(1 << 14);
      }
      assertThat(working ? cluster.work() : cluster.workBriefly())
          .as("the generation")
          .isEqualTo(generation);
      long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
      System.out.printf("generation %d at work after %d ms%n", generation, millis);
    }
    assertNoGrowth(before, rank -> usage(cluster, rank));
    assertThat(injector.sharedMemoryFiles())
        .as("files in /dev/shm")
        .isLessThanOrEqualTo(filesBefore);
  }

  /** Returns the generation, which is not the first, so that all that is made once exists. */
  private long warmUp(Cluster cluster) {
    cluster.ranks().forEach(rank -> cluster.variable(rank, Worker.LIGHT, "true"));
    cluster.set(Setting.TIMEOUT, timeoutSeconds).set(Setting.FORM_TIMEOUT, 60).form();
    cluster.work();
    cluster.order("close", List.of(0));
    cluster.await("UP", cluster.ranks());
    return cluster.work();
  }

  /** A group opens a selector, two descriptors, only when one of its calls first has to sleep. */
  private static List<Usage> settledUsage(Cluster cluster) {
    cluster.order("pause 500", List.of(3));
    cluster.work();
    return KEPT.stream().map(rank -> usage(cluster, rank)).toList();
  }

  private static Usage usage(Cluster cluster, int rank) {
    cluster.order("usage", List.of(rank));
    return Usage.decode(cluster.await("USAGE", rank).text());
  }

  /** It asks again for a while, as a rank keeps a stranger's socket for the handshake's limit. */
  static void assertNoGrowth(List<Usage> atFirst, IntFunction<Usage> usageOfRank) {
    await()
        .atMost(Dialer.HANDSHAKE_LIMIT.plus(Trial.SOON))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofSeconds(2))
        .untilAsserted(
            () -> {
              for (int rank : KEPT) {
                Usage before = atFirst.get(rank);
                Usage now = usageOfRank.apply(rank);
                System.out.printf("rank %d: at first %s; now %s%n", rank, before, now);
                assertThat(now.threads()).isLessThanOrEqualTo(before.threads());
                assertThat(now.descriptors()).isLessThanOrEqualTo(before.descriptors());
                assertThat(now.mappings()).isLessThanOrEqualTo(before.mappings());
                assertThat(now.directKib())
                    .isLessThanOrEqualTo(before.directKib() + POOL_SLACK_KIB);
              }
            });
  }

  private static String nameOf(Enum<?> fault) {
    return fault.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
