package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.net.Purpose.Role;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Mlx;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real processes that are killed, stopped, late or leaving. */
class ProcessFaultsIT {
  private static final Duration ONE_SECOND = Duration.ofSeconds(1);
  private static final Duration TWO_SECONDS = Duration.ofSeconds(2);
  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  @RegisterExtension final Trial trial = new Trial();

  @Test
  void aKilledRankIsNamedAndComesBack() {
    Cluster cluster = form(3, "shm");
    cluster.work();
    killAndRestart(cluster, "in a call", 1);
  }

  @ParameterizedTest
  @CsvSource({"2, shm", "3, tcp", "4, shm", "5, neighbours"})
  void anyRankIsKilledIdleOrInACall(int size, String links) {
    Prerequisites.requireFullRunIf(size > 3);
    Prerequisites.requireCi("many processes");
    Cluster cluster = form(size, links);
    for (int victim : cluster.ranks()) {
      killAndRestart(cluster, "idle", victim);
      cluster.work();
      killAndRestart(cluster, "in a call", victim);
    }
  }

  @ParameterizedTest
  @CsvSource({"3, shm", "5, neighbours"})
  void twoRanksRestartAtOnceAndOneOfThemTwiceWhileForming(int size, String links)
      throws IOException {
    Prerequisites.requireFullRunIf(size > 3);
    Prerequisites.requireCi("many processes");
    Cluster cluster = form(size, links);
    cluster.work();
    killAndRestart(cluster, "two at once", 0, 2);

    cluster.kill(1);
    cluster.kill(2);
    cluster.awaitBlameOn(1, 2);
    for (int time = 0; time < 2; time++) {
      cluster.start(1);
      trial.connect(cluster.address(1)).close();
      LockSupport.parkNanos(Duration.ofMillis(300L * time).toNanos());
      cluster.kill(1);
    }
    assertThat(restart(cluster, "twice while forming", 1, 2)).isEqualTo(3);
    cluster.work();
  }

  @ParameterizedTest
  @CsvSource({"2, tcp", "3, shm", "5, neighbours"})
  void aStopIsSurvivedIfShortAndNamedIfLong(int size, String links) throws Exception {
    Prerequisites.requireFullRunIf(size == 3);
    Prerequisites.requireCi("several times the timeout");
    Cluster cluster = cluster(size, links).set(Setting.TIMEOUT, TIMEOUT);
    cluster.set(Setting.FORM_TIMEOUT, 30).form();
    assertStopIsNamed(cluster, "idle", 0);

    long generation = cluster.work();
    cluster.signal(1, "STOP");
    Thread.sleep(TIMEOUT.toMillis() * 8 / 10);
    cluster.signal(1, "CONT");
    assertThat(cluster.work()).isEqualTo(generation);

    assertStopIsNamed(cluster, "in a call", size - 1);
    cluster.work();
  }

  @ParameterizedTest
  @CsvSource({"2, tcp", "3, shm"})
  void aLateRankIsAwaitedAtNoCost(int size, String links) throws InterruptedException {
    Prerequisites.requireFullRunIf(size == 2);
    Prerequisites.requireCi("several times the timeout");
    Cluster cluster = cluster(size, links).set(Setting.TIMEOUT, TIMEOUT);
    cluster.set(Setting.FORM_TIMEOUT, 30).form();
    cluster.order("barrier", cluster.except(0));
    cluster.await("CALLING", cluster.except(0));
    Thread.sleep(1000);

    List<Duration> before = cpuTimes(cluster);
    Duration late = TIMEOUT.multipliedBy(3);
    Thread.sleep(late.toMillis());
    List<Duration> after = cpuTimes(cluster);
    cluster.order("barrier", List.of(0));

    assertThat(Cluster.generationOf(cluster.await("PASSED", cluster.ranks()))).isOne();
    for (int rank : cluster.ranks()) {
      double percent = 100.0 * after.get(rank).minus(before.get(rank)).toNanos() / late.toNanos();
      System.out.printf("timed: %s: %.1f%% of a core%n", rank == 0 ? "idle" : "waiting", percent);
      assertThat(percent).isLessThan(5);
    }
  }

  /** {@code -Dnuvec.exits=100} makes it 200 exits in all. */
  @ParameterizedTest
  @CsvSource({"3, shm", "4, neighbours"})
  @Timeout(600)
  void aRankExitsRightAfterItsLastCall(int size, String links) throws InterruptedException {
    Prerequisites.requireFullRunIf(size == 3);
    Prerequisites.requireCi("many processes");
    Cluster cluster = form(size, links);
    for (int round = 0; round < Integer.getInteger("nuvec.exits", 8); round++) {
      cluster.work();
      cluster.exitAfterCall(round % size);
      cluster.start(round % size);
      cluster.await("UP", cluster.ranks());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm"})
  void closeAndSigtermEndABlockedCall(String links) throws Exception {
    Cluster cluster = form(2, links);
    block(cluster, 0);
    long closed = System.currentTimeMillis();
    cluster.order("close", List.of(0));
    List<Event> ends = cluster.await("DOWN", cluster.ranks());
    assertThat(ends.get(0).text()).contains("GroupClosedException");
    Cluster.assertWithin("close in a call", closed, ends, TWO_SECONDS);
    cluster.await("UP", cluster.ranks());

    block(cluster, 1);
    long terminated = cluster.signal(1, "TERM");
    cluster.child(1).awaitExit(TWO_SECONDS);
    System.out.println("timed: SIGTERM: " + (System.currentTimeMillis() - terminated) + " ms");
    Trial.listen(cluster.address(1)).close();
    assertThat(cluster.awaitBlameOn(1).get(0).text()).contains("rank 1 left the group");
  }

  @Test
  void aLinkIsResetOrAlteredInACall() throws IOException {
    Prerequisites.requireCi("many processes");
    Cluster cluster = cluster(4, "tcp").set(Setting.KEY, Trial.KEY);
    Proxy proxy = trial.own(new Proxy(cluster.address(1)));
    cluster.route(0, 1, proxy.address()).form();
    for (String fault : List.of("reset", "flip", "repeat")) {
      cluster.work();
      long start = System.currentTimeMillis();
      if (fault.equals("reset")) {
        proxy.reset(Role.DATA);
      } else {
        proxy.alter(Set.of(Role.DATA), 0, fault.equals("flip") ? Proxy.flipBit(99) : Proxy::repeat);
      }
      List<Event> downs = cluster.await("DOWN", cluster.ranks());
      assertThat(downs).allSatisfy(down -> assertThat(down.text()).contains("rank 0", "rank 1"));
      Cluster.assertWithin(fault, start, downs, ONE_SECOND);
      cluster.await("UP", cluster.ranks());
    }
  }

  @Test
  void strangersDoNotKeepProcessesFromForming() throws IOException {
    Prerequisites.requireCi("many processes");
    Cluster cluster = cluster(3, "shm");
    for (int rank : cluster.ranks()) {
      cluster.start(rank);
      trial.pester(cluster.address(rank));
    }
    assertThat(cluster.work()).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWrongOrMissingKeyFormsNoGroup(boolean bothHaveOne) {
    Prerequisites.requireCi("many processes");
    Cluster cluster = cluster(2, "tcp").set(0, Setting.KEY, Trial.KEY);
    if (bothHaveOne) {
      cluster.set(1, Setting.KEY, "another key altogether");
    }
    cluster.ranks().forEach(cluster::start);
    cluster.ranks().forEach(rank -> assertKeyIsBlamed(cluster, rank));
  }

  @Test
  void aKeyFormsNoGroupWithMlx(@TempDir Path folder) throws IOException {
    Cluster cluster = cluster(2, "tcp").set(Setting.KEY, Trial.KEY);
    Path hostfile = folder.resolve("hosts.json");
    Files.writeString(
        hostfile, "[[\"%s\"], [\"%s\"]]".formatted(cluster.address(0), cluster.address(1)));
    List<String> mlx =
        Mlx.python("-c", "import mlx.core as mx; mx.distributed.init(True, 'ring'); input()");
    trial.own(Child.start(mlx, Map.of("MLX_HOSTFILE", hostfile.toString(), "MLX_RANK", "1")));
    cluster.start(0);

    assertThat(assertKeyIsBlamed(cluster, 0)).contains("MLX");
  }

  private Cluster cluster(int size, String links) {
    Cluster cluster = trial.own(new Cluster(size, links.equals("shm")));
    return links.equals("neighbours") ? cluster.neighboursOnly() : cluster;
  }

  private Cluster form(int size, String links) {
    Cluster cluster = cluster(size, links);
    assertThat(cluster.form())
        .allMatch(up -> up.text().contains(links.equals("neighbours") ? "none" : links));
    return cluster;
  }

  private static void killAndRestart(Cluster cluster, String when, Integer... victims) {
    long killed = Arrays.stream(victims).mapToLong(cluster::kill).min().orElseThrow();
    List<Event> downs = cluster.awaitBlameOn(victims);
    Cluster.assertWithin("SIGKILL " + when, killed, downs, ONE_SECOND);
    String restart = victims.length == 1 ? "restart" : "restart " + when;
    assertThat(restart(cluster, restart, victims)).isEqualTo(Cluster.generationOf(downs) + 1);
  }

  private static long restart(Cluster cluster, String trial, Integer... ranks) {
    Arrays.stream(ranks).forEach(cluster::start);
    long ready =
        cluster.await("READY", List.of(ranks)).stream()
            .mapToLong(Event::millis)
            .max()
            .orElseThrow();
    List<Event> ups = cluster.await("UP", cluster.ranks());
    Cluster.assertWithin(trial, ready, ups, TWO_SECONDS);
    return Cluster.generationOf(ups);
  }

  private static void assertStopIsNamed(Cluster cluster, String when, int victim) throws Exception {
    long stopped = cluster.signal(victim, "STOP");
    List<Event> downs = cluster.awaitBlameOn(victim);
    Cluster.assertWithin("SIGSTOP " + when, stopped, downs, TIMEOUT.plus(TWO_SECONDS));
    cluster.signal(victim, "CONT");
    assertThat(cluster.await("DOWN", victim).text()).contains("rank " + victim + " sent no");
    Cluster.generationOf(cluster.await("UP", cluster.ranks()));
  }

  private static String assertKeyIsBlamed(Cluster cluster, int rank) {
    String text = cluster.await("REFUSED", rank).text();
    assertThat(text).contains("DistributedConfigurationException", "nuvec.distributed.key");
    assertThat(cluster.child(rank).output()).doesNotContain(Event.marker("UP"), Trial.KEY);
    return text;
  }

  private static void block(Cluster cluster, int rank) throws InterruptedException {
    cluster.order("barrier", List.of(rank));
    cluster.await("CALLING", rank);
    Thread.sleep(100);
  }

  private static List<Duration> cpuTimes(Cluster cluster) {
    return cluster.ranks().stream()
        .map(rank -> cluster.child(rank).process().info().totalCpuDuration().orElseThrow())
        .toList();
  }
}
