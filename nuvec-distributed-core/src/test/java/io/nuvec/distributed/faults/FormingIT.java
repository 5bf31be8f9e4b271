package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Forming through proxies and firewalls, and beside other groups. */
class FormingIT {
  @RegisterExtension final TestBed bed = new TestBed();
  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @CsvSource({"WIRE, auto", "WIRE, nuvec", "KEY, " + Trial.KEY})
  void ranksBehindSidecarsFormOnTheNuvecWire(Setting setting, String value) throws Exception {
    Prerequisites.requireFullRunIf(setting == Setting.WIRE);
    Cluster cluster = cluster(bed.hosts(2)).set(setting, value);
    for (int rank : cluster.ranks()) {
      cluster
          .host(rank)
          .proxy(
              PORT,
              "tcp-request inspect-delay 5s",
              "tcp-request content accept if { req.len gt 0 }");
    }
    cluster.start(0);
    cluster.host(0).awaitListener(PORT);
    Thread.sleep(2000);
    cluster.start(1);

    assertThat(cluster.await("WIRE", cluster.ranks()))
        .allMatch(wire -> wire.text().contains("wire=nuvec"));
    cluster.awaitWorkingAtFirstAttempt();
  }

  /** The proxy stands for a rank that is too busy to answer at once. */
  @Test
  void aRankThatIsSlowToAnswerStillGetsDirectLinks() {
    Cluster cluster = cluster(bed.hosts(4)).set(Setting.KEY, Trial.KEY);
    cluster
        .host(2)
        .proxy(PORT, "tcp-request inspect-delay 2s", "tcp-request content accept if WAIT_END");

    assertThat(cluster.form()).noneMatch(up -> up.text().contains("none"));
  }

  @Test
  void ranksThatCannotAllReachEachOtherFormARingAndSayWhy() {
    Cluster cluster = cluster(bed.hosts(4));
    bed.cut(cluster.host(0), cluster.host(2));

    assertThat(cluster.form()).allMatch(up -> up.text().contains("none"));
    assertThat(cluster.workBriefly()).isOne();
    assertThat(cluster.child(0).output().lines())
        .anyMatch(line -> line.contains("rank 2") && line.contains("no answer"));
  }

  @Test
  void anotherGroupAtAPeersAddressIsNamedAndUndisturbed() {
    List<Host> hosts = bed.hosts(3);
    Cluster other = cluster(hosts.subList(1, 3));
    other.form();
    Cluster late = cluster(List.of(hosts.get(0), hosts.get(2))).set(Setting.FORM_TIMEOUT, 3);

    assertThat(late.refusalOf(0)).contains("another group").doesNotContain("Start rank 1");
    assertThat(other.workBriefly()).isOne();
  }

  @Test
  void aFirewallThatRejectsDialsIsOutwaited() throws InterruptedException {
    Prerequisites.requireFullRun();
    Cluster cluster = cluster(bed.hosts(2));
    Host guarded = cluster.host(1);
    guarded.run(
        "nft 'table ip wall { chain in { type filter hook input priority 0;"
            + " tcp dport 24000 reject with icmp host-prohibited; }; }'");
    cluster.start().awaitLog(0, "192.0.2.2: no route to host");
    guarded.run("nft delete table ip wall");

    cluster.awaitWorkingAtFirstAttempt();
  }

  /** Outgoing connections then take the ranks' ports, and a socket can connect to itself. */
  @Test
  void portsAmongThoseForOutgoingConnectionsForm() {
    Host host = bed.host("a");
    host.run("sysctl -w net.ipv4.ip_local_port_range='24000 24031' net.ipv4.tcp_max_tw_buckets=0");
    Cluster cluster =
        trial.own(Cluster.on(List.of(host, host), List.of(host.at(PORT), host.at(PORT + 2))));
    cluster.start(0);
    host.awaitListener(PORT);
    cluster.start(1);

    cluster.awaitWorkingAtFirstAttempt();
  }

  private Cluster cluster(List<Host> hosts) {
    return trial.own(Cluster.on(hosts)).set(Setting.FORM_TIMEOUT, 25);
  }
}
