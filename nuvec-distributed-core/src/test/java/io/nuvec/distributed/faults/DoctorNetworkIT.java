package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.cli.Main;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What doctor says of networks that are broken, and of those that only look it. */
class DoctorNetworkIT {
  private static final Duration LIMIT = Duration.ofSeconds(40);
  private static final String LARGE_FAIL =
      "between rank 0 and rank 1, small messages pass and large ones do not";

  @RegisterExtension final TestBed bed = new TestBed();
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void largePacketsThatAreDroppedAreNamed() throws InterruptedException {
    Cluster cluster = cluster(bed.hosts(3));
    bed.dropLargerThan(1200);

    List<String> reports = connect(cluster, 1);
    assertThat(reports.subList(0, 2))
        .allSatisfy(report -> assertThat(report).contains(LARGE_FAIL, "MTU"));
    assertThat(reports.get(2)).contains("link between rank 0 and rank 1 did not finish");
    assertThat(reports)
        .noneMatch(report -> report.contains("raise nuvec.distributed.call-timeout"));
  }

  @Test
  void aPortThatAFirewallClosesOneWayIsNamed() throws InterruptedException {
    Prerequisites.requireFullRun();
    Cluster cluster = cluster(bed.hosts(2)).set(Setting.FORM_TIMEOUT, 5);
    bed.drop("ip daddr " + cluster.host(1).address() + " tcp dport " + PORT);

    assertThat(connect(cluster, 1).get(0)).contains("rank 1 at h1:24000", "192.0.2.2: no answer");
  }

  @Test
  void aConnectionThatIsCutAfterSomeBytesIsNamed() throws InterruptedException {
    Prerequisites.requireFullRun();
    Cluster cluster = cluster(bed.hosts(2));
    bed.drop("quota over 8 kbytes");

    assertThat(connect(cluster, 1))
        .allMatch(report -> report.contains("link between rank 0 and rank 1 did not finish"));
  }

  @Test
  void ownNamesOnLoopbackAreNoProblem() throws InterruptedException {
    List<Host> hosts = bed.hosts(2);
    hosts.forEach(host -> host.resolve(host.name(), "127.0.1.1"));

    assertThat(connect(cluster(hosts), 0))
        .allSatisfy(
            report ->
                assertThat(report)
                    .contains(
                        "0.0.0.0:24000", "or on a listed host", "TCP between hosts", "tcp+aes-gcm")
                    .doesNotContain("loopback", "WARNING"));
  }

  @Test
  void aCoordinatorThatLacksItsKeyIsAProblem() throws InterruptedException {
    Cluster cluster = cluster(bed.hosts(2)).withCoordinator().set(1, Setting.KEY, Trial.KEY);
    cluster.ranks().forEach(rank -> cluster.start(rank, Main.class, "doctor"));

    assertThat(cluster.child(0).awaitExit(LIMIT)).isOne();
    assertThat(cluster.child(0).output()).contains("nobody, until a key", "openssl rand -hex 32");
    assertThat(cluster.child(1).awaitExit(LIMIT)).isZero();
    assertThat(cluster.child(1).output()).containsPattern("whoever has the key +all TCP and RDMA");
  }

  @Test
  void addressesThatCannotWorkAreFoundWithoutADial() throws InterruptedException {
    List<Host> hosts = bed.hosts(2);
    Cluster cluster = cluster(hosts).jvmOptions(0, "-Djava.net.preferIPv4Stack=true");
    cluster.route(0, 1, new HostPort(hosts.get(1).address6(), PORT));
    cluster.route(1, 0, new HostPort("fe80::1", PORT));
    assertThat(doctor(cluster, 1, "doctor"))
        .satisfiesExactly(
            first -> assertThat(first).contains("preferIPv4Stack=true turns IPv6 off"),
            second -> assertThat(second).contains("a link-local address needs a scope"));

    cluster.route(0, 0, new HostPort("192.0.2.99", PORT));
    cluster.route(1, 0, new HostPort("203.0.113.1", PORT));
    hosts.get(1).resolve("h1");
    assertThat(doctor(cluster, 1, "doctor"))
        .satisfiesExactly(
            first -> assertThat(first).contains("not local", "ring.listen=0.0.0.0"),
            second -> assertThat(second).contains("h1 does not resolve", "no route to rank 0"));
  }

  private Cluster cluster(List<Host> hosts) {
    return trial.own(Cluster.on(hosts)).set(Setting.TIMEOUT, 2).set(Setting.FORM_TIMEOUT, 25);
  }

  private static List<String> connect(Cluster cluster, int status) throws InterruptedException {
    return doctor(cluster, status, "doctor", "--connect");
  }

  private static List<String> doctor(Cluster cluster, int status, String... arguments)
      throws InterruptedException {
    cluster.ranks().forEach(rank -> cluster.start(rank, Main.class, arguments));
    List<String> reports = new ArrayList<>();
    for (int rank : cluster.ranks()) {
      Child doctor = cluster.child(rank);
      assertThat(doctor.awaitExit(LIMIT)).as(doctor::output).isEqualTo(status);
      reports.add(doctor.output());
    }
    return reports;
  }
}
