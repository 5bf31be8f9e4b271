package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.TestBed.Filter;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What networks do to a group that has formed: it survives, or every rank is soon down. */
class ConnectionsIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);
  private static final int MIB = 1 << 20;

  @RegisterExtension final TestBed bed = new TestBed();
  @RegisterExtension final Trial trial = new Trial();

  /** The proxy does not count TCP's own keep-alive as traffic. */
  @Test
  void aPauseOutlastsTheIdleLimitsOfANatAndAProxy() throws InterruptedException {
    Host nat = bed.host("nat");
    Cluster cluster = secondRankBehind(nat);
    nat.forgetFlowsAfter(TIMEOUT.plusSeconds(1));
    cluster.host(0).proxy(PORT, "timeout client 3s", "timeout server 3s");
    cluster.form();

    Thread.sleep(TIMEOUT.multipliedBy(3).toMillis());
    assertThat(cluster.sum(MIB)).isOne();
  }

  @Test
  void aNatThatRestartsIsNoticedWhileIdle() {
    Prerequisites.requireFullRun();
    Host nat = bed.host("nat");
    Cluster cluster = secondRankBehind(nat);
    cluster.form();

    nat.forgetFlows();
    awaitDown(cluster, "a NAT forgets all");
    awaitNextGeneration(cluster);
  }

  @Test
  void anIdleDataConnectionThatIsCutTurnsEveryRankDown() {
    Cluster cluster = cluster(bed.hosts(3));
    cluster.form();
    cluster.sum(MIB);

    bed.cutFlow(cluster.host(1).busiestConnection().diallersPort());
    assertThat(awaitDown(cluster, "one idle data connection is cut"))
        .allMatch(down -> down.text().contains("rank 1"));
    awaitNextGeneration(cluster);
  }

  @Test
  void aPathThatDropsJumboFramesFailsALargeCallAndNamesTheLink() {
    List<Host> hosts = bed.hosts(2);
    hosts.forEach(host -> host.run("ip link set dev eth0 mtu 9000"));
    bed.dropLargerThan(1500);
    Cluster cluster = cluster(hosts);
    cluster.form();
    cluster.sum(8);

    cluster.order("sum " + 4 * MIB, cluster.ranks());
    cluster.await("CALLING", cluster.ranks());
    assertThat(awaitDown(cluster, "large packets are dropped"))
        .allSatisfy(
            down -> assertThat(down.text()).contains("PeerFailedException", "rank 0", "rank 1"));
  }

  @Test
  void aSlowLinkIsSurvived() {
    Cluster cluster = cluster(bed.hosts(2));
    cluster.form();
    bed.throttle(cluster.host(1), 1600);
    long start = System.nanoTime();

    assertThat(cluster.sum(MIB)).isOne();
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(TIMEOUT.multipliedBy(2));
  }

  /** Where only packets with data are lost, a reset is sure to overtake the last message. */
  @ParameterizedTest
  @CsvSource({"400, ''", "2000, ''", "1500, tcp flags psh"})
  void aRankThatClosesWhileItsPacketsAreLostLetsItsPeerFinish(int millis, String packets)
      throws Exception {
    Prerequisites.requireFullRunIf(packets.isEmpty());
    Cluster cluster = cluster(bed.hosts(2)).set(Setting.TIMEOUT, 30);
    cluster.form();
    cluster.sum(8);

    Filter loss = bed.drop("ip saddr " + cluster.host(0).address() + " " + packets);
    cluster.order("sum 8", List.of(1));
    cluster.order("sum-and-close 8", List.of(0));
    cluster.await("PASSED", 0);
    Thread.sleep(millis);
    loss.remove();

    assertThat(cluster.await("PASSED", 1).generation()).isOne();
  }

  @Test
  void aCutInOneDirectionIsSeenFromBothEnds() {
    Cluster cluster = cluster(bed.hosts(3));
    cluster.form();
    cluster.work();

    Filter cut = bed.cutOneWay(cluster.host(2), cluster.host(1));
    awaitDown(cluster, "a cut in one direction");
    cut.remove();
    awaitNextGeneration(cluster);
  }

  @Test
  void aCutOfTheSecondOfTwoInterfacesIsNoticedWhileIdle() {
    Prerequisites.requireFullRun();
    List<Host> hosts = bed.hosts(2);
    List<String> entries =
        hosts.stream()
            .map(
                host ->
                    "[\"%s\", \"%s:%d\"]".formatted(host.at(PORT), bed.secondInterface(host), PORT))
            .toList();
    hosts.forEach(host -> host.run("echo '" + entries + "' >/run/hosts.json"));
    Cluster cluster = cluster(hosts).unset(Setting.RING_HOSTS);
    cluster.set(Setting.RING_HOSTFILE, "/run/hosts.json").form();
    cluster.sum(4 * MIB);

    Filter cut = bed.drop("ip daddr 203.0.113.0/24");
    awaitDown(cluster, "the second interface is cut");
    cut.remove();
    awaitNextGeneration(cluster);
  }

  @Test
  void lossAndACableThatIsBrieflyPulledAreSurvived() {
    Prerequisites.requireFullRun();
    List<Host> hosts = bed.hosts(3);
    // So that packets are lost one by one, and not 64 KiB at a time.
    hosts.forEach(host -> host.run("ip link set dev eth0 gso_max_segs 1"));
    bed.lose(2);
    Cluster cluster = cluster(hosts).set(Setting.TIMEOUT, 10);
    cluster.start().awaitWorkingAtFirstAttempt();
    cluster.work();

    hosts.get(1).run("ip link set dev eth0 down; sleep 0.3; ip link set dev eth0 up");
    assertThat(cluster.work()).isOne();
  }

  @Test
  void aDistantRankWithAKeyGetsDirectLinks() {
    Prerequisites.requireFullRun();
    Cluster cluster = cluster(bed.hosts(4)).set(Setting.KEY, Trial.KEY);
    bed.delay(cluster.host(2), Duration.ofMillis(50));

    assertThat(cluster.form()).noneMatch(up -> up.text().contains("none"));
    assertThat(cluster.sum(MIB)).isOne();
  }

  @Test
  void aProxyThatRestartsCostsOneGeneration() {
    Cluster cluster = cluster(bed.hosts(2));
    Child proxy = cluster.host(1).proxy(PORT);
    cluster.form();
    cluster.work();

    proxy.close();
    awaitDown(cluster, "a proxy is killed");
    cluster.host(1).proxy(PORT);
    awaitNextGeneration(cluster);
    assertThat(cluster.child(0).output()).doesNotContain("mlx wire");
  }

  @Test
  void aRunningRankWhoseAddressChangesIsFoundAgain() {
    Cluster cluster = cluster(bed.hosts(2));
    cluster.ranks().forEach(rank -> cluster.jvmOptions(rank, "-Dsun.net.inetaddr.ttl=1"));
    cluster.form();

    cluster.host(1).run("ip -4 address flush dev eth0; ip address add 192.0.2.50/24 dev eth0");
    awaitDown(cluster, "an address changes");
    bed.resolve("h1", "192.0.2.50");
    awaitNextGeneration(cluster);
  }

  /** Its peers hear of no closed connection, and it dials them while they are still up. */
  @Test
  void aHostThatRebootsWithinTheTimeoutComesBack() {
    Cluster cluster = cluster(bed.hosts(3)).set(Setting.TIMEOUT, 20);
    cluster.form();

    Filter cut = bed.cut(cluster.host(1));
    cluster.host(1).run("ss --kill --tcp state established");
    cluster.kill(1);
    cluster.start(1);
    cluster.host(1).awaitListener(PORT);
    cut.remove();

    assertThat(cluster.awaitBlameOn(1)).extracting(Event::generation).containsOnly(1L);
    awaitNextGeneration(cluster);
  }

  private Cluster cluster(List<Host> hosts) {
    return withTimeouts(Cluster.on(hosts));
  }

  private Cluster secondRankBehind(Host nat) {
    Host first = bed.host("first");
    Host second = bed.hostBehind(nat, "second");
    HostPort inside = new HostPort(second.address(), PORT);
    nat.publish(PORT, inside);
    Cluster cluster = Cluster.on(List.of(first, second), List.of(first.at(PORT), nat.at(PORT)));
    return withTimeouts(cluster).route(1, 1, inside);
  }

  private Cluster withTimeouts(Cluster cluster) {
    return trial.own(cluster).set(Setting.TIMEOUT, TIMEOUT).set(Setting.FORM_TIMEOUT, 25);
  }

  private static List<Event> awaitDown(Cluster cluster, String fault) {
    long start = System.currentTimeMillis();
    List<Event> downs = cluster.await("DOWN", cluster.ranks());
    Cluster.assertWithin(fault, start, downs, TIMEOUT.plusSeconds(2));
    return downs;
  }

  private static void awaitNextGeneration(Cluster cluster) {
    cluster.await("UP", cluster.ranks());
    assertThat(cluster.workBriefly()).isEqualTo(2);
  }
}
