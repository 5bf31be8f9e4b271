package io.nuvec.distributed.internal.rdma;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.rdma.FakeDevice.Fault;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Forming around rank 0, over real sockets and the fake fabric. */
class CoordinatorTest {
  private final Cluster cluster = Cluster.mesh(3, 1).fake();

  @AfterEach
  void leaksNothing() {
    cluster.fabric().assertNoBreachOrLeak();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void formsWhicheverRankIsLateAndAgreesOnTheNextGeneration(int late) {
    List<Group> groups =
        Ranks.times(
            3,
            rank -> {
              Thread.sleep(rank == late ? 50 : 0);
              return cluster.join(cluster.layout(rank), Rings.tcp().settings(), rank == 1 ? 7 : 2);
            });

    assertThat(groups).map(Group::generation).containsOnly(8L);
    sumAndClose(groups);
  }

  @Test
  void showsTheTopologyAndTheDevicesInHealth() {
    List<Group> groups = Cluster.ring(4, 1).fake().form();

    assertThat(groups.get(0).health().details())
        .containsEntry("backend", "jaccl")
        .containsEntry("topology", "ring")
        .containsEntry("queue-pair", "uc")
        .containsEntry("devices", "rdma_en10 to rank 1, rdma_en30 to rank 3");
    assertThat(groups.get(0).health().peers())
        .map(GroupHealth.Peer::transport)
        .containsExactly("verbs", "none", "verbs");
    sumAndClose(groups);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void formsAfterARankRestartsTwiceWhileAnotherIsAwaited(int restarting) throws Exception {
    FutureTask<Group> steady = Ranks.start(() -> cluster.join(1 - restarting));
    GroupSettings impatient = Rings.tcp().formTimeout(Duration.ofMillis(150)).settings();
    for (int restart = 0; restart < 2; restart++) {
      assertThatExceptionOfType(GroupUnavailableException.class)
          .isThrownBy(() -> cluster.join(cluster.layout(restarting), impatient, 0));
    }

    List<Group> late = Ranks.map(List.of(restarting, 2), cluster::join);

    sumAndClose(List.of(steady.get(), late.get(0), late.get(1)));
  }

  @Test
  void startsOverWhenARankDropsOutWithItsQueuePairsConnected() throws Exception {
    List<FutureTask<Group>> steady =
        List.of(Ranks.start(() -> cluster.join(0)), Ranks.start(() -> cluster.join(1)));
    FakeDevice cut = cluster.device(2, 1);
    cut.inject(Fault.LOSE);
    FutureTask<Group> dropping = Ranks.start(() -> cluster.join(2));
    await().until(cut::faultHasStruck);

    dropping.cancel(true);
    Group restarted = cluster.join(2);

    sumAndClose(List.of(steady.get(0).get(), steady.get(1).get(), restarted));
  }

  @Test
  @MostlyWaits
  void everyRankNamesTheOneThatNeverCame() {
    cluster.settings(Rings.tcp().formTimeout(Duration.ofMillis(1500)));

    assertThat(Ranks.thrown(List.of(0, 1), cluster::join))
        .allSatisfy(
            thrown ->
                assertThat(thrown)
                    .isInstanceOf(GroupUnavailableException.class)
                    .hasMessageContaining("rank 2 did not join the coordinator"));
  }

  @Test
  @MostlyWaits
  void aRankThatGaveUpWaitingIsNotNamedWithTheOneThatNeverCame() {
    cluster.settings(Rings.tcp().formTimeout(Duration.ofSeconds(3)));
    FutureTask<Group> coordinator = Ranks.start(() -> cluster.join(0));
    GroupSettings impatient = Rings.tcp().formTimeout(Duration.ofMillis(1500)).settings();

    assertThatExceptionOfType(GroupUnavailableException.class)
        .isThrownBy(() -> cluster.join(cluster.layout(1), impatient, 0));

    assertThatExceptionOfType(ExecutionException.class)
        .isThrownBy(coordinator::get)
        .havingCause()
        .withMessageStartingWith("rank 2 did not join the coordinator")
        .withMessageContainingAll("rank 1 joined and left again", "Start rank 2,");
  }

  @Test
  void aRankWithNoCoordinatorSaysWhereItLooked() {
    cluster.settings(Rings.tcp().formTimeout(Duration.ofMillis(200)));

    assertThatExceptionOfType(GroupUnavailableException.class)
        .isThrownBy(() -> cluster.join(1))
        .withMessageContainingAll("coordinator at " + cluster.coordinator, "Start rank 0");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void anInterruptCancelsForming(int rank) {
    Thread.currentThread().interrupt();
    Throwable thrown = catchThrowable(() -> cluster.join(rank));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(thrown).isInstanceOf(GroupClosedException.class);
  }

  @Test
  void formsDespiteStrangersAndPointsMlxToTheRing() throws Exception {
    PrintStream original = System.err;
    ByteArrayOutputStream logged = new ByteArrayOutputStream();
    System.setErr(new PrintStream(logged, true, UTF_8));
    FutureTask<Group> coordinator = Ranks.start(() -> cluster.join(0));
    try (Socket silent = dial();
        Socket browser = dial();
        Socket mlx = dial()) {
      dial().close();
      browser.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
      mlx.getOutputStream().write(new byte[] {2, 0, 0, 0});
      await().until(() -> logged.toString(UTF_8).contains("MLX"));

      List<Group> others = Ranks.map(List.of(1, 2), cluster::join);
      sumAndClose(List.of(coordinator.get(), others.get(0), others.get(1)));
    } finally {
      System.setErr(original);
    }
    assertThat(logged.toString(UTF_8))
        .containsOnlyOnce("an MLX process dialled")
        .contains("as rank 2", "use the ring backend");
  }

  @Test
  void refusesARankWithAnotherDeviceFile() throws Exception {
    JacclLayout ours = cluster.layout(1);
    List<List<List<String>>> devices = new ArrayList<>(ours.devices());
    devices.set(2, List.of(List.of("rdma_en12"), List.of("rdma_en02"), List.of()));
    JacclLayout other = new JacclLayout(1, devices, true, ours.coordinator(), ours.queuePair());

    assertThat(refusalOf(other, Rings.tcp())).contains("digest of the device file");
  }

  @Test
  void refusesARankWithAnotherKey() throws Exception {
    cluster.settings(Rings.tcp().key(Cluster.KEY, Encryption.ALL));

    assertThat(
            refusalOf(cluster.layout(1), Rings.tcp().key("not the key of rank 0", Encryption.ALL)))
        .contains("do not have the same key");
  }

  @Test
  void aKeyAloneEncryptsTheCables() {
    GroupSettings keyed =
        ConfigAccess.of(GroupConfig.builder().key(Cluster.KEY).build()).settings();

    List<Group> groups = Ranks.times(3, rank -> cluster.join(cluster.layout(rank), keyed, 0));

    assertThat(groups.get(0).health().peers())
        .extracting(peer -> peer.transport())
        .containsOnly("verbs+aes-gcm");
    sumAndClose(groups);
  }

  @Test
  void aCoordinatorBeyondLoopbackNeedsAKeyExceptOnThunderbolt() {
    Cluster switched = Cluster.mesh(2, 1).fake(Platform.LINUX);
    JacclLayout own = switched.layout(0);
    JacclLayout open =
        new JacclLayout(
            0,
            own.devices(),
            true,
            new HostPort("0.0.0.0", own.coordinator().port()),
            own.queuePair());
    GroupSettings keyless = Rings.tcp().formTimeout(Duration.ofMillis(50)).settings();

    assertThatThrownBy(() -> switched.join(open, keyless, 0))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("switched network needs a key", "openssl rand -hex 32");
    assertThatThrownBy(() -> Cluster.mesh(2, 1).fake(Platform.MACOS).join(open, keyless, 0))
        .hasMessageContaining("rank 1 did not join");
  }

  @Test
  void findsTheGidWhereverItIsAtEachForming() {
    for (int index : new int[] {2, 0, 3}) {
      cluster.device(1, 2).moveGidTo(index);
      sumAndClose(cluster.form());
    }
  }

  @Test
  void sideGroupsComeAndGoWithinTheDevicesLimits() {
    List<Group> groups = cluster.form();
    for (int round = 0; round < 4; round++) {
      List<Group> sides = Ranks.map(groups, Rings::openChild);
      assertThat(sides).map(Group::generation).containsOnly(1L);
      Ranks.each(
          sides,
          side -> {
            assertThat(side.rank() == 2 || Communicator.behind(side).awaitActivity()).isTrue();
            assertThat(side.allGatherBytes(new byte[side.rank()]).get(2)).hasSize(2);
          });
      Rings.abort(sides.get(1), "enough");
      Ranks.close(sides);
    }
    Ranks.map(groups, Rings::openChild);
    sumAndClose(groups);
  }

  @Test
  void aSideGroupWithoutTheCoordinatorFormsThroughIt() {
    cluster.settings(Rings.tcp().key(Cluster.KEY, Encryption.ALL));
    List<Group> groups = cluster.form();
    List<Integer> pair = List.of(2, 1);

    Trial.assertSums(
        Ranks.map(pair, rank -> Communicator.behind(groups.get(rank)).openChild(1, pair).handle()));
    sumAndClose(groups);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aSideGroupStopsFormingWhenItsGroupEnds(int opening) throws Exception {
    List<Group> groups = cluster.form();
    int handles = cluster.fabric().openHandles().size();
    FutureTask<Throwable> side =
        Ranks.start(() -> catchThrowable(() -> Rings.openChild(groups.get(opening))));
    await().until(() -> cluster.fabric().openHandles().size() > handles);

    groups.get(2).close();

    assertThat(side.get(10, TimeUnit.SECONDS)).hasMessageContaining("rank 2 left");
    Ranks.close(groups);
  }

  @Test
  void formingAHundredTimesLeaksNothing() {
    Cluster pair = Cluster.mesh(2, 1).fake();
    sumAndClose(pair.form());
    long directBytes = directBytes();
    int threads = Thread.activeCount();

    for (int round = 0; round < 100; round++) {
      sumAndClose(pair.form());
      pair.fabric().assertNoBreachOrLeak();
    }

    // Without the pool this would be 200 MiB. Small buffers are left to the collector.
    assertThat(directBytes() - directBytes).isLessThan(16 << 20);
    await().pollInSameThread().until(() -> Thread.activeCount() <= threads);
  }

  private String refusalOf(JacclLayout layout, Rings settings) {
    FutureTask<Group> coordinator = Ranks.start(() -> cluster.join(0));
    Throwable thrown = catchThrowable(() -> cluster.join(layout, settings.settings(), 0));
    assertThat(coordinator.cancel(true)).as("the coordinator still waits").isTrue();
    await().until(() -> cluster.fabric().openHandles().isEmpty());
    assertThat(thrown).isInstanceOf(DistributedConfigurationException.class);
    return thrown.getMessage();
  }

  private Socket dial() {
    return await()
        .pollDelay(Duration.ZERO)
        .ignoreExceptions()
        .until(
            () -> new Socket(InetAddress.getLoopbackAddress(), cluster.coordinator.port()),
            Socket::isConnected);
  }

  private static void sumAndClose(List<Group> groups) {
    Ranks.each(
        groups,
        group -> {
          try (group) {
            int[] one = {1};
            group.allSum(one);
            assertThat(one).containsExactly(groups.size());
          }
        });
  }

  private static long directBytes() {
    return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
        .filter(pool -> pool.getName().equals("direct"))
        .mapToLong(BufferPoolMXBean::getMemoryUsed)
        .sum();
  }
}
