package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Trial;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults that need a network or a file system of the test's own. */
class NamespaceFaultsIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(1);
  private static final String PREFIX = "nuvec-faults-" + ProcessHandle.current().pid() + "-";
  private static final String SWITCH = PREFIX + "switch";

  @RegisterExtension final Trial trial = new Trial();

  private final List<String> namespaces = new ArrayList<>();

  @BeforeEach
  void requireRoot() {
    Prerequisites.requireCi("root, iproute2 and nftables");
  }

  @AfterEach
  void deleteNamespaces() throws InterruptedException {
    for (String namespace : namespaces) {
      run("ip netns delete " + namespace);
    }
  }

  @Test
  void aRankWhosePacketsAreDroppedIsNamedAndComesBack() throws InterruptedException {
    Cluster cluster = trial.own(new Cluster(hostsOnOneSwitch(3), /* sharedMemory= */ false));
    cluster.set(Setting.TIMEOUT, TIMEOUT).set(Setting.FORM_TIMEOUT, 30);
    cluster.wrap(rank -> List.of("ip", "netns", "exec", PREFIX + rank)).form();
    assertCutIsNamed(cluster, "idle", 0);

    long generation = cluster.work();
    cut(1);
    Thread.sleep(TIMEOUT.toMillis() / 4);
    mend(1);
    assertThat(cluster.work()).isEqualTo(generation);

    assertCutIsNamed(cluster, "in a call", 2);
    cluster.work();
  }

  @ParameterizedTest
  @CsvSource({"64k, no space left on device", "64m, joined the ring"})
  void aFullOrSeparateSharedMemoryFolderMeansTcp(String room, String logged) {
    String mount = "mount -t tmpfs -o size=" + room + " tmpfs /dev/shm && exec \"$@\"";
    Cluster cluster = trial.own(new Cluster(2, /* sharedMemory= */ true));
    cluster.wrap(rank -> List.of("unshare", "--mount", "sh", "-c", mount, "sh"));

    assertThat(cluster.form()).extracting(Event::text).containsOnly("[tcp]");
    cluster.work();
    assertThat(cluster.child(0).output()).contains(logged);
    assertThat(Path.of("/proc/" + cluster.child(0).process().pid() + "/root/dev/shm"))
        .isEmptyDirectory();
  }

  private static void assertCutIsNamed(Cluster cluster, String when, int victim)
      throws InterruptedException {
    long start = System.currentTimeMillis();
    cut(victim);
    List<Event> downs = new ArrayList<>(cluster.awaitBlameOn(victim));
    downs.add(cluster.await("DOWN", victim));
    Cluster.assertWithin("packets dropped " + when, start, downs, TIMEOUT.plusSeconds(2));
    Thread.sleep(500);
    mend(victim);
    long mended = System.currentTimeMillis();
    List<Event> ups = cluster.await("UP", cluster.ranks());
    Cluster.assertWithin("packets pass again", mended, ups, Trial.SOON);
    assertThat(Cluster.generationOf(ups)).isEqualTo(Cluster.generationOf(downs) + 1);
  }

  private List<HostPort> hostsOnOneSwitch(int size) throws InterruptedException {
    addNamespace(SWITCH);
    run("ip -n %1$s link add br0 type bridge && ip -n %1$s link set br0 up".formatted(SWITCH));
    List<HostPort> addresses = new ArrayList<>();
    for (int rank = 0; rank < size; rank++) {
      addNamespace(PREFIX + rank);
      addresses.add(new HostPort("192.0.2." + (rank + 1), 7000));
      run(
          """
          ip -n %1$s link add port%3$d type veth peer name eth0 netns %2$s
          ip -n %1$s link set port%3$d master br0 up
          ip -n %2$s address add %4$s/24 dev eth0
          ip -n %2$s link set eth0 up
          ip -n %2$s link set lo up
          """
              .formatted(SWITCH, PREFIX + rank, rank, addresses.get(rank).host()));
    }
    return addresses;
  }

  private void addNamespace(String name) throws InterruptedException {
    run("ip netns add " + name);
    namespaces.add(name);
  }

  private static void cut(int rank) throws InterruptedException {
    run(
        """
        ip netns exec %s nft 'add table ip cut
          add chain ip cut in { type filter hook input priority 0; policy drop; }
          add chain ip cut out { type filter hook output priority 0; policy drop; }'
        """
            .formatted(PREFIX + rank));
  }

  private static void mend(int rank) throws InterruptedException {
    run("ip netns exec " + PREFIX + rank + " nft delete table ip cut");
  }

  private static void run(String script) throws InterruptedException {
    try (Child shell = Child.start(List.of("sh", "-ec", script), Map.of())) {
      assertThat(shell.awaitExit(Trial.SOON)).as(shell::output).isZero();
    }
  }
}
