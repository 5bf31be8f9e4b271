package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.TestBed.Filter;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * Faults between three hosts. Rank 0 is behind HAProxy, ranks 1 and 2 share a host and its memory,
 * and rank 3 is behind a NAT. The seed decides whether they have a key.
 */
final class NetworkFaults implements FaultInjector<NetworkFaults.Fault> {
  enum Fault {
    SHORT_CUT,
    LONG_CUT,
    ONE_WAY_CUT,
    DATA_CONNECTION_CUT,
    CONNECTION_RESET,
    CUT_WHILE_FORMING,
    PACKET_LOSS,
    LARGE_PACKETS_LOST,
    NAT_RESTART,
    PROXY_RESTART
  }

  private final TestBed bed = new TestBed();
  private final Host proxied = bed.host("proxied");
  private final Host shared = bed.host("shared");
  private final Host nat = bed.host("nat");
  private final Random random;
  private final Duration timeout;
  private final Cluster cluster;
  private Child proxy = proxied.proxy(PORT);

  NetworkFaults(Random random, Duration timeout, boolean withKey) {
    this.random = random;
    this.timeout = timeout;
    Host container = bed.hostBehind(nat, "container");
    nat.publish(PORT, new HostPort(container.address(), PORT));
    cluster =
        Cluster.on(
            List.of(proxied, shared, shared, container),
            List.of(proxied.at(PORT), shared.at(PORT), shared.at(PORT + 1), nat.at(PORT)));
    cluster.set(Setting.SHARED_MEMORY, true).set(3, Setting.RING_LISTEN, "0.0.0.0");
    if (withKey) {
      cluster.set(Setting.KEY, Trial.KEY);
    }
  }

  @Override
  public Cluster cluster() {
    return cluster;
  }

  @Override
  public boolean needsCalls(Fault fault) {
    return fault == Fault.PACKET_LOSS || fault == Fault.LARGE_PACKETS_LOST;
  }

  @Override
  public boolean inject(Fault fault) throws InterruptedException {
    List<Host> hosts = new ArrayList<>(List.of(proxied, shared, nat));
    Collections.shuffle(hosts, random);
    Host victim = hosts.get(0);
    switch (fault) {
      case SHORT_CUT -> briefly(bed.cut(victim));
      case LONG_CUT -> assertBlamed(victim, untilAllAreDown(bed.cut(victim)));
      case ONE_WAY_CUT -> untilAllAreDown(bed.cutOneWay(victim, hosts.get(1)));
      case DATA_CONNECTION_CUT ->
          untilAllAreDown(bed.cutFlow(shared.busiestConnection().diallersPort()));
      case CONNECTION_RESET -> reset();
      case CUT_WHILE_FORMING -> {
        reset();
        briefly(bed.cut(victim));
      }
      case PACKET_LOSS -> briefly(bed.lose(2));
      case LARGE_PACKETS_LOST -> untilAllAreDown(bed.dropLargerThan(1200));
      case NAT_RESTART -> {
        nat.forgetFlows();
        awaitAllDown();
      }
      case PROXY_RESTART -> {
        proxy.close();
        awaitAllDown();
        proxy = proxied.proxy(PORT);
      }
    }
    return fault != Fault.SHORT_CUT && fault != Fault.PACKET_LOSS;
  }

  @Override
  public long sharedMemoryFiles() {
    return cluster.ranks().stream()
        .map(cluster::host)
        .distinct()
        .mapToLong(host -> host.run("ls -A /dev/shm").lines().count())
        .sum();
  }

  @Override
  public void close() {
    try (bed) {
      cluster.close();
    }
  }

  /** TCP doubles its wait for each loss, so a cut silences a link for up to twice its length. */
  private void briefly(Filter filter) throws InterruptedException {
    Thread.sleep(random.nextLong(timeout.toMillis() / 8));
    filter.remove();
  }

  private void reset() {
    shared.reset(shared.busiestConnection());
    awaitAllDown();
  }

  private List<Event> untilAllAreDown(Filter filter) {
    List<Event> downs = awaitAllDown();
    filter.remove();
    return downs;
  }

  /** A rank that stayed up any longer would be lying about its health. */
  private List<Event> awaitAllDown() {
    long latest = System.currentTimeMillis() + timeout.plusSeconds(2).toMillis();
    List<Event> downs = cluster.await("DOWN", cluster.ranks());
    assertThat(downs)
        .allMatch(down -> down.millis() <= latest, "down by " + latest)
        .allMatch(down -> down.text().contains("PeerFailedException"));
    return downs;
  }

  private void assertBlamed(Host cutOff, List<Event> downs) {
    List<Host> hostOfRank = List.of(proxied, shared, shared, nat);
    for (int rank : cluster.ranks()) {
      Event down = downs.get(rank);
      if (!hostOfRank.get(rank).equals(cutOff)) {
        assertThat(hostOfRank.get(down.blamed())).as("rank %d: %s", rank, down).isEqualTo(cutOff);
      }
    }
  }
}
