package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.Mlx;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.Trial;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gets into a group that has no key, and what can be read on its links. */
class AccessIT {
  private static final Duration LIMIT = Duration.ofSeconds(30);
  private static final String WAY_OUT = "openssl rand -hex 32";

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
  void theLinkOfAListShowsNoBytesUnlessEncryptionIsOff() throws InterruptedException {
    String capture = a.capture();

    assertThat(showsText(cluster(), capture)).isFalse();
    assertThat(showsText(cluster().set(Setting.ENCRYPT, false), capture)).isTrue();
  }

  @Test
  void theLinkOfAnElasticGroupShowsNoBytes(@TempDir Path store) throws InterruptedException {
    Cluster cluster = cluster().unset(Setting.RING_HOSTS).unset(Setting.RANK);
    cluster.set(Setting.ELASTIC_STORE, "file:" + store).set(Setting.ELASTIC_MIN_SIZE, 2);

    assertThat(showsText(cluster, a.capture())).isFalse();
  }

  /** Both ends of every connection see only loopback. */
  @Test
  void theLinkBetweenSidecarsShowsNoBytes() throws InterruptedException {
    HostPort own = new HostPort("127.0.0.1", PORT);
    HostPort sidecar = new HostPort("127.0.0.1", PORT + 1);
    for (Host host : List.of(a, b)) {
      host.forward(sidecar, (host == a ? b : a).at(PORT + 2));
      host.forward(host.at(PORT + 2), own);
    }
    Cluster cluster = cluster();
    cluster
        .set(0, Setting.RING_HOSTS, own + "," + sidecar)
        .set(1, Setting.RING_HOSTS, sidecar + "," + own);

    assertThat(showsText(cluster, a.capture())).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRankOnAnUnlistedHostIsRefusedAndTheOthersForm(boolean byName) throws InterruptedException {
    Host c = bed.host("c");
    List<HostPort> list = byName ? List.of(a.at(PORT), b.at(PORT)) : literals(a, b);
    Cluster listed = cluster(List.of(a, b), list);
    listed.start(0);
    a.awaitListener(PORT);
    Cluster stranger = cluster(List.of(a, c), list).set(Setting.RING_LISTEN, "0.0.0.0");
    // A name might yet come to give its address. Otherwise it is refused for good, at once.
    stranger.set(Setting.FORM_TIMEOUT, byName ? 2 : 600).start(1);

    String refusal = "rank 0 refused a connection from " + c.address();
    assertThat(stranger.await("REFUSED", 1).text()).contains(refusal, WAY_OUT);
    listed.start(1);
    listed.awaitWorkingAtFirstAttempt();
    assertThat(listed.child(0).output()).containsOnlyOnce(c.address()).contains(refusal, WAY_OUT);
  }

  @Test
  void aRankDialsFromItsListedAddress() {
    a.run("ip address add 192.0.2.101/24 dev eth0");
    b.run("ip address add 192.0.2.102/24 dev eth0");
    List<HostPort> list =
        List.of(new HostPort("192.0.2.101", PORT), new HostPort("192.0.2.102", PORT));

    cluster(List.of(a, b), list).start().awaitWorkingAtFirstAttempt();
  }

  /** As in a loop of cables, where the peer has no route back to the listed address. */
  @Test
  void aRankThatCannotDialFromItsListedAddressNeedsAKeyOrInsecure() {
    Prerequisites.requireFullRun();
    String listed = bed.secondInterface(b);
    a.run("ip route add " + listed + " via " + b.address());
    bed.drop("ip saddr " + listed + " tcp dport " + PORT);
    Cluster cluster =
        cluster(
            List.of(a, b), List.of(new HostPort(a.address(), PORT), new HostPort(listed, PORT)));
    cluster.start(0);

    assertThat(cluster.refusalOf(1)).contains("refused a connection from " + b.address(), WAY_OUT);
    cluster.kill(0);
    cluster.set(Setting.INSECURE, true).start().awaitWorkingAtFirstAttempt();
  }

  @Test
  void anMlxRankPassesFromAListedHostAndFromNoOther() throws InterruptedException {
    Host c = bed.host("c");
    Cluster cluster = cluster();
    cluster.start(0);
    a.awaitListener(PORT);
    String dial = "import socket, time; s = socket.create_connection(('a', %d)); time.sleep(60)";
    c.start(List.of("python3", "-c", dial.formatted(PORT)), Map.of());
    cluster.awaitLog(0, "refused a connection from " + c.address());

    b.run("echo '[[\"%s\"], [\"%s\"]]' >/run/hosts.json".formatted(literals(a, b).toArray()));
    String sum =
        "import mlx.core as mx; mx.distributed.init(strict=True, backend='ring');"
            + " print('sum', mx.distributed.all_sum(mx.array([0], mx.int32), stream=mx.cpu).item())";
    Child mlx =
        b.start(Mlx.python("-c", sum), Map.of("MLX_RANK", "1", "MLX_HOSTFILE", "/run/hosts.json"));
    assertThat(cluster.await("WIRE", 0).text()).contains("mlx");
    cluster.order("share", List.of(0));
    mlx.awaitLine("sum 42", LIMIT);
  }

  @Test
  void aCoordinatorBeyondLoopbackStartsOnlyWithAKeyOrInsecure() {
    Cluster cluster = cluster().withCoordinator().set(Setting.FORM_TIMEOUT, 600).start();

    assertThat(cluster.await("REFUSED", cluster.ranks()))
        .allSatisfy(
            refused ->
                assertThat(refused.text())
                    .contains("DistributedConfigurationException", "needs a key", WAY_OUT));
    assertThat(a.run("ss -Hltn")).isEmpty();
    cluster.ranks().forEach(cluster::kill);
    cluster.set(Setting.INSECURE, true).start().awaitWorkingAtFirstAttempt();
  }

  private boolean showsText(Cluster cluster, String capture) throws InterruptedException {
    long before = bytesIn(capture);
    cluster.ranks().forEach(rank -> cluster.start(rank, Gossip.class));
    for (int rank : cluster.ranks()) {
      assertThat(cluster.child(rank).awaitExit(LIMIT)).as(cluster.child(rank)::output).isZero();
    }
    assertThat(cluster.child(0).output() + cluster.child(1).output())
        .containsPattern("heard: .*" + Gossip.TEXT);
    Trial.eventually(() -> bytesIn(capture) - before > 2 * Gossip.BYTES);
    return !a.run("grep -al '%s' %s || true".formatted(Gossip.TEXT, capture)).isEmpty();
  }

  private long bytesIn(String file) {
    return Long.parseLong(a.run("stat -c %s " + file));
  }

  private static List<HostPort> literals(Host... hosts) {
    return Stream.of(hosts).map(host -> new HostPort(host.address(), PORT)).toList();
  }

  private Cluster cluster() {
    return cluster(List.of(a, b), List.of(a.at(PORT), b.at(PORT)));
  }

  private Cluster cluster(List<Host> hosts, List<HostPort> list) {
    return trial.own(Cluster.on(hosts, list)).set(Setting.FORM_TIMEOUT, 60);
  }
}
