package io.nuvec.distributed.internal.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Purpose.Role;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rings that must form, whatever is in their way. */
class FormingTest {
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void ranksStartInAnyOrderAndAgreeOnTheGeneration() {
    Ranks.each(
        List.of("012", "021", "102", "120", "201", "210"),
        order -> {
          List<List<HostPort>> hosts = FreePorts.ring(3, 2);
          List<Group> groups =
              Ranks.times(
                  3,
                  rank -> {
                    Thread.sleep(150L * order.indexOf('0' + rank));
                    return trial.own(Rings.tcp().join(rank, hosts, rank == 1 ? 7 : rank));
                  });
          assertThat(groups).extracting(Group::generation).containsOnly(8L);
          assertWire(groups, "nuvec");
        });
  }

  @Test
  void strangersDoNotHoldFormingUp() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(3, 1);
    List<FutureTask<Group>> forming = new ArrayList<>();
    for (int rank = 0; rank < 3; rank++) {
      forming.add(trial.join(Rings.tcp(), rank, hosts));
      trial.pester(hosts.get(rank).get(0));
    }

    assertWire(Trial.results(forming), "nuvec");
  }

  @ParameterizedTest
  @CsvSource({"2, 0", "3, 1", "4, 0", "4, 3"})
  void oneRankOnTheMlxWireTakesAllThere(int size, int which) {
    List<List<HostPort>> hosts = FreePorts.ring(size, 2);
    IntFunction<Rings> rings =
        rank -> Rings.tcp().wire(rank == which ? WireChoice.MLX : WireChoice.AUTO);

    assertWire(Ranks.times(size, rank -> trial.own(rings.apply(rank).join(rank, hosts, 0))), "mlx");
  }

  @Test
  void aRefusalAfterAGreetingWentWrongIsNoSignOfMlx() throws Exception {
    List<List<HostPort>> hosts = FreePorts.ring(2, 1);
    ServerSocket other = trial.own(Trial.listen(hosts.get(1).get(0)));
    FutureTask<Group> first = trial.join(Rings.tcp().wire(WireChoice.NUVEC), 0, hosts);
    Socket silent = trial.own(other.accept());
    Socket greeted = trial.own(other.accept());
    other.close();
    greeted.getOutputStream().write("220 another kind of server\r\n".getBytes(UTF_8));
    silent.setSoTimeout((int) Trial.SOON.toMillis());
    assertThat(silent.getInputStream().read()).isNegative();

    assertWire(Trial.results(List.of(first, trial.join(Rings.tcp(), 1, hosts))), "nuvec");
  }

  @ParameterizedTest
  @EnumSource(names = {"AUTO", "NUVEC"})
  void aGreetingThatIsAcceptedAndClosedIsNoSignOfMlx(WireChoice wire) throws Exception {
    List<List<HostPort>> hosts = FreePorts.ring(2, 1);
    ServerSocket proxy = trial.own(Trial.listen(hosts.get(1).get(0)));
    FutureTask<Group> first = trial.join(Rings.tcp().wire(wire), 0, hosts);
    trial.connect(hosts.get(0).get(0));
    Socket silent = trial.own(proxy.accept());
    for (int greeting = 0; greeting < 5; greeting++) {
      proxy.accept().close();
    }
    assertThat(first).isNotDone();
    silent.close();
    proxy.close();

    assertWire(Trial.results(List.of(first, trial.join(Rings.tcp(), 1, hosts))), "nuvec");
  }

  @Test
  @MostlyWaits
  void aNeighbourWhoseHostVanishesWhileFormingIsDialledAgain() throws Exception {
    List<List<HostPort>> hosts = FreePorts.ring(3, 1);
    Proxy proxy = trial.own(new Proxy(hosts.get(1).get(0)));
    FutureTask<Group> first = trial.join(Rings.tcp(), 0, proxy.reroute(hosts));
    CountDownLatch tokenPassed = new CountDownLatch(1);
    proxy.alter(
        Set.of(Role.JOIN),
        3,
        piece -> {
          tokenPassed.countDown();
          return piece;
        });
    FutureTask<Group> doomed = trial.join(Rings.tcp(), 1, hosts);
    tokenPassed.await();
    proxy.vanish();
    doomed.cancel(true);
    Trial.eventually(() -> catchThrowable(() -> Trial.listen(hosts.get(1).get(0)).close()) == null);

    assertWire(
        Trial.results(
            List.of(first, trial.join(Rings.tcp(), 1, hosts), trial.join(Rings.tcp(), 2, hosts))),
        "nuvec");
  }

  @Test
  void directLinksReachAnyRank() {
    List<Group> groups = trial.form(Rings.tcp(), 5);
    int[] received = {0};
    groups.get(0).send(TypedBuffer.of(new int[] {42}), 3);
    groups.get(3).recv(TypedBuffer.of(received), 0);

    assertThat(received).containsExactly(42);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @MostlyWaits
  void aDirectLinkThatFailsCostsAtMostTwoSeconds(boolean listensMutely) throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(4, 1);
    List<List<HostPort>> misled = new ArrayList<>(hosts);
    misled.set(2, FreePorts.ring(1, 1).get(0));
    if (listensMutely) {
      trial.own(Trial.listen(misled.get(2).get(0)));
    }

    long start = System.nanoTime();
    trial.form(Rings.tcp(), 4);
    long between = System.nanoTime();
    List<Group> groups =
        Ranks.times(4, rank -> trial.own(Rings.tcp().join(rank, rank == 0 ? misled : hosts, 0)));
    Duration extra = Duration.ofNanos(System.nanoTime() - between - (between - start));

    assertThat(extra).isLessThan(Duration.ofSeconds(2));
    assertThatThrownBy(() -> groups.get(1).send(TypedBuffer.of(new int[1]), 3))
        .isInstanceOf(IllegalArgumentException.class);
    assertThat(groups).extracting(g -> g.health().details().get("topology")).containsOnly("ring");
    assertWire(groups, "nuvec");
  }

  @Test
  @MostlyWaits
  void aDirectLinkWhoseAnswerIsSlowStillCounts() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(4, 1);
    Proxy proxy = trial.own(new Proxy(hosts.get(2).get(0)));
    proxy.alter(
        Set.of(Role.DATA),
        1,
        answer -> {
          LockSupport.parkNanos(Duration.ofSeconds(4).toNanos());
          return answer;
        });

    List<Group> groups = trial.form(Rings.tcp(), hosts, proxy);
    assertThat(groups).extracting(g -> g.health().details().get("topology")).containsOnly("mesh");
  }

  @Test
  void aFallBackToNeighboursIsLoggedWithItsReason() {
    List<List<HostPort>> hosts = FreePorts.ring(4, 1);
    List<List<HostPort>> misled = new ArrayList<>(hosts);
    misled.set(2, FreePorts.ring(1, 1).get(0));

    assertThat(
            Trial.logOf(
                () ->
                    Ranks.times(
                        4,
                        rank -> trial.own(Rings.tcp().join(rank, rank == 0 ? misled : hosts, 0)))))
        .contains(
            "rank 0 links only its neighbours",
            "could not reach rank 2 at " + misled.get(2).get(0));
  }

  private static void assertWire(List<Group> groups, String wire) {
    assertThat(groups).extracting(group -> group.health().details().get("wire")).containsOnly(wire);
    Trial.assertSums(groups);
  }
}
