package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.Trial;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What ranks with no list of hosts advertise, on hosts with real interfaces, names and NATs. */
class AdvertisedAddressesIT {
  private static final String SHORT_DNS_CACHE = "-Dsun.net.inetaddr.ttl=1";

  @RegisterExtension final TestBed bed = new TestBed();
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void ranksFormWhereTheCoordinatorsHostMapsItsNameToLoopback() {
    Host a = bed.host("a");
    a.resolve("a", "127.0.1.1");

    cluster(List.of(a, a, bed.host("b"))).start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void byDefaultRanksUseTheNetworkThatLeadsToTheCoordinator() {
    List<Host> hosts = bed.hosts(3);
    List<String> second = hosts.stream().map(bed::secondInterface).toList();
    bed.drop("ip daddr 192.0.2.0/24");

    cluster(hosts)
        .set(Setting.RING_COORDINATOR, new HostPort(second.get(0), PORT))
        .start()
        .awaitWorkingAtFirstAttempt();
  }

  @Test
  void interfaceOrBlockMovesTheLinksOfEveryRankToThatNetwork() {
    List<Host> hosts = bed.hosts(2);
    List<String> second = hosts.stream().map(bed::secondInterface).toList();

    cluster(hosts)
        .set(0, Setting.RING_ADVERTISE, "eth1")
        .set(1, Setting.RING_ADVERTISE, "203.0.113.0/24")
        .start()
        .awaitWorkingAtFirstAttempt();

    assertThat(hosts.get(0).run("ss -Htn state established").lines())
        .isNotEmpty()
        .allMatch(line -> line.contains(second.get(1)));
  }

  @Test
  void rankBehindANatIsNamedAndThenAdvertisesItsPublishedPort() {
    Host nat = bed.host("nat");
    Host inside = bed.hostBehind(nat, "inside");
    nat.publish(7000, new HostPort(inside.address(), 7000));
    Cluster cluster = cluster(List.of(bed.host("a"), inside)).set(0, Setting.FORM_TIMEOUT, 25);
    cluster.start(0);
    cluster.host(0).awaitListener(PORT);

    assertThat(cluster.set(1, Setting.FORM_TIMEOUT, 4).refusalOf(1))
        .contains("could not reach rank 1 at " + inside.address(), "ring.advertise on rank 1");

    cluster
        .set(1, Setting.FORM_TIMEOUT, 25)
        .set(1, Setting.RING_ADVERTISE, nat.address() + ":7000")
        .start(1);
    cluster.awaitWorkingAtFirstAttempt();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void rankWhoseHostVanishesWhileFormingReturnsOnAnother(int victim) throws InterruptedException {
    List<Host> hosts = new ArrayList<>(bed.hosts(3));
    Cluster cluster = cluster(hosts).jvmOptions(1, SHORT_DNS_CACHE).set(Setting.FORM_TIMEOUT, 60);
    cluster.start(0);
    cluster.start(1);
    cluster.awaitLog(1, "rank 2 did not join");
    bed.cut(hosts.get(victim));
    cluster.kill(victim);

    hosts.set(victim, bed.host("successor"));
    bed.resolve("h" + victim, hosts.get(victim).address());
    cluster.start(victim);
    cluster.start(2);

    cluster.awaitWorkingAtFirstAttempt();
  }

  private Cluster cluster(List<Host> hosts) {
    return trial.own(Cluster.on(hosts)).withCoordinator().set(Setting.KEY, Trial.KEY);
  }
}
