package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.store.Stores;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.StoreServer;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.Trial;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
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

  @ParameterizedTest
  @ValueSource(strings = {"default via 203.0.113.254", "default via 2001:db8:1::254"})
  void doctorAndAMemberTakeTheDefaultRoutesAddressThoughDockersComesFirst(
      String route, @TempDir Path folder) throws Exception {
    Host host = bed.host("a");
    host.run(
        "ip link add name docker0 up type bridge; ip address add 172.17.0.1/16 dev docker0; ip link set eth0 master docker0");
    String reachable = bed.secondInterface(host);
    host.run("ip address add 2001:db8:1::1/64 dev eth1 nodad; ip route add " + route);
    // A record that an older release left, with a leader at Docker's address.
    RosterStore store = Stores.open("file:" + folder);
    store.compareAndSet(
        "default",
        0,
        """
        {"format": 1, "token": "t", "generation": 1, "session": "0000000000000001", "leaseMillis": 1, "renewals": 0,
         "members": [{"process": "0000000000000001", "id": "old", "host": "172.17.0.1", "port": 1}],
         "left": ["0000000000000001"], "claims": []}
        """);
    Map<String, String> variables = Map.of(StoreServer.STORE, "file:" + folder);

    try (Child doctor =
        host.start(Child.java(io.nuvec.distributed.cli.Main.class, "doctor"), variables)) {
      doctor.awaitExit(Duration.ofSeconds(60));
      assertThat(doctor.output()).containsPattern(reachable + ":0 +advertised");
    }
    try (Child member = host.start(Child.java(Joiner.class), variables)) {
      assertThat(member.awaitLine("advertised", Duration.ofSeconds(60))).contains(reachable + ":");
    }
  }

  /** Joins, and prints the address that the others are given. */
  static final class Joiner {
    private Joiner() {}

    public static void main(String[] arguments) {
      try (Group group =
          Distributed.connect(GroupConfig.builder().readVariables(System::getenv).build())) {
        System.out.println("advertised " + group.members().get(0).address().orElseThrow());
      }
    }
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
    Prerequisites.requireFullRun();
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
    Prerequisites.requireFullRunIf(victim == 0);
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
