package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Where ranks listen and what they dial, with names and addresses as real hosts have them. */
class AddressesIT {
  private static final String PREFER_IPV6 = "-Djava.net.preferIPv6Addresses=true";

  @RegisterExtension final TestBed bed = new TestBed();
  @RegisterExtension final Trial trial = new Trial();

  private Host a;
  private Host b;

  @BeforeEach
  void addHosts() {
    a = bed.host("a");
    b = bed.host("b");
  }

  @Test
  void hostsThatMapTheirOwnNamesToLoopbackForm() {
    a.resolve("a", "127.0.1.1");
    b.resolve("b", "127.0.1.1");

    cluster("a", "b").start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void aRankStaysOnLoopbackIfItIsToldToOrHasNoPeerElsewhere() {
    a.resolve("a", "127.0.1.1");
    cluster("127.0.0.1", "b").start(0);
    trial.own(Cluster.on(List.of(a, a), List.of(a.at(PORT + 1), a.at(PORT + 2)))).start(0);
    a.awaitListener(PORT);
    a.awaitListener(PORT + 1);

    assertThat(a.run("ss -Hltn").lines()).hasSize(2).allMatch(line -> line.contains("127.0."));
  }

  @Test
  void namesWithBothFamiliesFormWhicheverAJvmPrefers() {
    bed.resolve("a", a.address(), a.address6());
    bed.resolve("b", b.address(), b.address6());

    cluster("a", "b").jvmOptions(0, PREFER_IPV6).start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void aHostThatKnowsItselfOnlyByIpv6IsReached() {
    bed.resolve("a", a.address(), a.address6());
    a.resolve("b", b.address(), b.address6());
    b.resolve("b", b.address6());

    cluster("a", "b").start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void aFamilyWhosePacketsAreDroppedIsPassedOver() {
    bed.resolve("a", a.address(), a.address6());
    bed.resolve("b", b.address(), b.address6());
    bed.drop("ether type ip");

    cluster("a", "b").start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void anAddressAtWhichAProxyLeadsNowhereIsPassedOver() {
    bed.resolve("a", a.address(), a.address6());
    b.proxy(PORT);
    a.resolve("b", b.address(), b.address6());
    b.resolve("b", b.address6());

    cluster("a", "b").start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void theLogAndTheErrorListEveryAddressThatWasTried() throws InterruptedException {
    a.resolve("b", b.address(), b.address6());
    bed.drop("ether type ip6");
    Cluster cluster = cluster("a", "b").set(Setting.FORM_TIMEOUT, 6);
    cluster.start(0);
    String tried = "192.0.2.2: connection refused; 2001:db8:0:0:0:0:0:2: no answer";

    cluster.awaitLog(0, "yet (" + tried);
    assertThat(cluster.await("REFUSED", 0).text()).contains("b:24000", tried);
  }

  @Test
  void containersThatPublishTheirPortsShareOneListOfTheirHosts() {
    List<Host> containers = List.of(bed.hostBehind(a, "in-a"), bed.hostBehind(b, "in-b"));
    a.publish(PORT, new HostPort(containers.get(0).address(), PORT));
    b.publish(PORT, new HostPort(containers.get(1).address(), 7000));
    Cluster cluster = trial.own(Cluster.on(containers, List.of(a.at(PORT), b.at(PORT))));

    assertThat(cluster.set(Setting.FORM_TIMEOUT, 1).refusalOf(0))
        .contains("DistributedConfigurationException", a.address(), "ring.listen=0.0.0.0");

    cluster.set(0, Setting.RING_LISTEN, "0.0.0.0").set(1, Setting.RING_LISTEN, "0.0.0.0:7000");
    cluster.set(Setting.FORM_TIMEOUT, 25).start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void aRankWaitsWhileItsNameGivesItsOldAddress() throws InterruptedException {
    a.resolve("a", "192.0.2.99");
    Cluster cluster = cluster("a", "b").jvmOptions(0, "-Dsun.net.inetaddr.ttl=1").start();
    cluster.awaitLog(0, "192.0.2.99");
    a.resolve("a", a.address());

    cluster.awaitWorkingAtFirstAttempt();
  }

  @Test
  void aRankWaitsWhileAnOutgoingConnectionHoldsItsPort() throws IOException, InterruptedException {
    String script =
        """
        import socket, struct
        server = socket.create_server(('a', 80))
        client = socket.create_connection(('a', 80), source_address=('a', 24000))
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack('ii', 1, 0))
        input('holding\\n')
        client.close()
        """;
    Child holder = a.start(List.of("python3", "-uc", script), Map.of());
    holder.awaitLine("holding", Trial.SOON);
    Cluster cluster = cluster("a", "b").start();
    cluster.awaitLog(0, "in use");
    holder.writeLine("");

    cluster.awaitWorkingAtFirstAttempt();
  }

  /** With the JVM's defaults it would take up to 30 s, and 10 s with only the first line. */
  @Test
  void withTheManifestsDnsSettingsAPodIsSoonFoundAtItsNewAddress() throws Exception {
    String manifest = Files.readString(Path.of("../examples/kubernetes/stateful-set.yaml"));
    String option = "-Djava.security.properties=";
    assertThat(manifest).contains(option + "/etc/app/dns.properties");
    manifest
        .lines()
        .filter(line -> line.strip().startsWith("networkaddress.cache."))
        .forEach(line -> a.run("echo " + line + " >>/run/dns.properties"));
    Cluster cluster = cluster("a", "b").jvmOptions(0, option + "/run/dns.properties");
    cluster.form();

    bed.resolve("b");
    cluster.kill(1);
    Thread.sleep(1500);
    b.run("ip -4 address flush dev eth0; ip address add 192.0.2.50/24 dev eth0");
    bed.resolve("b", "192.0.2.50");
    cluster.start(1);
    long ready = cluster.await("READY", 1).millis();

    List<Event> ups = cluster.await("UP", cluster.ranks());
    Cluster.assertWithin("a new address", ready, ups, Duration.ofSeconds(5));
  }

  @Test
  void anAddressThatThisJvmCannotUseIsExplainedAtOnce() {
    String ipv4Only = "-Djava.net.preferIPv4Stack=true";
    Cluster mixed = cluster(a.address(), b.address6()).set(Setting.FORM_TIMEOUT, 600);
    Cluster unscoped = cluster(a.address(), "fe80::1").set(Setting.FORM_TIMEOUT, 600);

    for (int rank : mixed.ranks()) {
      assertThat(mixed.jvmOptions(rank, ipv4Only).refusalOf(rank))
          .contains("DistributedConfigurationException", ipv4Only, "Remove that option");
      assertThat(unscoped.refusalOf(rank))
          .contains("DistributedConfigurationException", "needs a scope", "[fe80::1%eth0]");
    }
  }

  @Test
  void linkLocalAddressesWithAScopeForm() {
    a.run("ip address add fe80::1/64 dev eth0 nodad");
    b.run("ip address add fe80::2/64 dev eth0 nodad");

    cluster("fe80::1%eth0", "fe80::2%eth0").start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void theAdviceDoesNotDependOnTheSystemsLanguage() {
    assertThat(a.run("LC_ALL=C.UTF-8 LANGUAGE=de cat /absent 2>&1 || true")).contains("Datei");
    a.start(List.of("python3", "-m", "http.server", "-d", "/run", "" + PORT), Map.of());
    a.awaitListener(PORT);
    Cluster cluster = cluster("a", "b").set(Setting.FORM_TIMEOUT, 1);
    cluster.variable(0, "LC_ALL", "C.UTF-8").variable(0, "LANGUAGE", "de");

    assertThat(cluster.refusalOf(0)).contains("Stop the process that holds the port");
  }

  private Cluster cluster(String... hosts) {
    List<HostPort> list = Arrays.stream(hosts).map(host -> new HostPort(host, PORT)).toList();
    return trial.own(Cluster.on(List.of(a, b), list)).set(Setting.FORM_TIMEOUT, 25);
  }
}
