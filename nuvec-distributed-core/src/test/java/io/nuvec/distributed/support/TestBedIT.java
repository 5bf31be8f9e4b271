package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.support.TestBed.Filter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A fault that did nothing would let every test of surviving it pass. */
class TestBedIT {
  @RegisterExtension final TestBed bed = new TestBed();

  @Test
  void hostsReachEachOtherByNameThroughNatAndProxyUntilTheyAreCut() {
    Host client = bed.host("client");
    Host nat = bed.host("nat");
    Host server = serve(bed.hostBehind(nat, "server"));
    nat.publish(8080, new HostPort(server.address(), 80));
    server.proxy(80);
    assertThat(fetch(client, "nat:8080")).startsWith("200");

    Filter cut = bed.cutOneWay(nat, client);
    assertThat(fetch(client, "nat:8080")).startsWith("000");
    cut.remove();
    assertThat(fetch(client, "nat:8080")).startsWith("200");

    client.resolve("nat");
    assertThat(fetch(client, "nat:8080")).startsWith("000");
    assertThat(client.run("ip route; ip -6 route")).doesNotContain("default");
  }

  @Test
  void aDelayHoldsEachWayInBothFamilies() {
    Host client = bed.host("client");
    Host server = serve(bed.host("server"));
    bed.delay(server, Duration.ofMillis(50));

    for (String address : List.of(server.address(), "[" + server.address6() + "]")) {
      String answer = fetch(client, "--max-time 10 " + address);
      assertThat(answer).startsWith("200");
      assertThat(Double.parseDouble(answer.substring(4))).as("two round trips").isGreaterThan(0.2);
    }
  }

  @Test
  void closingEndsEveryProcess() throws InterruptedException {
    Host host = bed.host("a");
    Child sleeper = host.start(List.of("sh", "-c", "echo started; exec sleep 600"), Map.of());
    sleeper.awaitLine("started", Trial.SOON);
    bed.close();

    assertThat(sleeper.awaitExit(Trial.SOON)).isNotZero();
  }

  private static Host serve(Host host) {
    host.start(List.of("python3", "-m", "http.server", "-b", "::", "-d", "/run", "80"), Map.of());
    host.awaitListener(80);
    return host;
  }

  /** The status, and the seconds that it took. */
  private static String fetch(Host client, String target) {
    return client.run(
        "curl -sg --noproxy '*' --connect-timeout 2 -o /dev/null -w '%{http_code} %{time_total}' "
            + target
            + " || true");
  }
}
