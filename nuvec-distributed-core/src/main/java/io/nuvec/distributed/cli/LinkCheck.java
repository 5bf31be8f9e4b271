package io.nuvec.distributed.cli;

import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.registry.Distributed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Measures each link by ping-pong, one pair of ranks at a time, and names the one that fails. Ranks
 * of earlier releases make the same calls, so their order and sizes cannot change.
 */
final class LinkCheck {
  private static final int SMALL_BYTES = 8;
  private static final int LARGE_BYTES = 4 << 20;
  private static final Duration EACH_SIZE = Duration.ofMillis(250);
  private static final int LEAST_TRIPS = 3;
  private static final int MOST_TRIPS = 100_000;

  /** In a larger ring, only neighbours take a turn. */
  private static final int MOST_RANKS_IN_A_MESH = 16;

  private final Group group;
  private final Report report;
  private final Report.Table table;
  private final Duration patience;
  private final TypedBuffer message = TypedBuffer.allocate(DType.INT8, LARGE_BYTES);
  private final List<Long> trips = new ArrayList<>();
  private boolean sendingLarge;

  private LinkCheck(Group group, Report report, Duration patience) {
    this.group = group;
    this.report = report;
    this.patience = patience;
    table = report.table("links", "peer", "transport", "latencyMicros", "megabytesPerSecond");
  }

  /** Forms the group, which may throw, and reports what its links do. */
  static void run(GroupConfig config, Report report) {
    // No rank computes here, so a wait this long is a fault, even one that the wire cannot detect.
    Duration patience =
        Collections.min(
            List.of(config.callTimeout(), config.timeout().multipliedBy(2).plusSeconds(2)));
    try (Group group = Distributed.connect(config.toBuilder().callTimeout(patience).build())) {
      describe(group.health().details(), report);
      new LinkCheck(group, report, patience).checkEveryPair();
    }
  }

  private static void describe(Map<String, String> details, Report report) {
    String version = details.get("wire-version");
    report.table("group", "wire", "wireVersion").add(details.get("wire"), version);
    report.note("The group formed: " + details + ".");
  }

  private void checkEveryPair() {
    List<GroupHealth.Peer> peers = group.health().peers();
    int size = group.size();
    List<BitSet> shortcuts = gatherShortcuts(peers);
    for (int low = 0; low < size; low++) {
      for (int high = low + 1; high < size; high++) {
        try {
          boolean neighbours = high - low == 1 || high - low == size - 1;
          if (size <= MOST_RANKS_IN_A_MESH || neighbours || shortcuts.get(low).get(high)) {
            takeTurn(low, high, peers);
          }
        } catch (DistributedException e) {
          report.problem(diagnose(low, high, e));
          return;
        }
      }
    }
  }

  /** In a hypercube, whom each rank has links to. */
  private List<BitSet> gatherShortcuts(List<GroupHealth.Peer> peers) {
    BitSet linked = new BitSet();
    if (!"hypercube".equals(group.health().details().get("topology"))) {
      return Collections.nCopies(group.size(), linked);
    }
    peers.forEach(peer -> linked.set(peer.rank(), !peer.transport().equals("none")));
    return group.allGatherBytes(linked.toByteArray()).stream().map(BitSet::valueOf).toList();
  }

  private String diagnose(int low, int high, DistributedException failure) {
    String cause =
        failure instanceof CallTimeoutException
            ? "nothing arrived for " + Deadline.describe(patience)
            : String.valueOf(failure.getMessage());
    String link = "the link between rank %d and rank %d".formatted(low, high);
    // One end can count a trip whose answer then never leaves its socket.
    if (sendingLarge && trips.size() <= 1) {
      return ("on %s, small messages pass and large ones do not (%s). Most likely the path drops"
              + " packets as large as the hosts' MTU: lower that, or let ICMP through.")
          .formatted(link, cause);
    }
    return ("the check of %s did not finish (%s). Read the other ranks' reports, and look for a"
            + " firewall, NAT or proxy that ends or drops connections.")
        .formatted(link, cause);
  }

  private void takeTurn(int low, int high, List<GroupHealth.Peer> peers) {
    if (group.rank() == low || group.rank() == high) {
      int other = low + high - group.rank();
      peers.stream().filter(peer -> peer.rank() == other).forEach(this::measure);
    }
    group.barrier();
  }

  private void measure(GroupHealth.Peer peer) {
    if (peer.transport().equals("none")) {
      table.add(peer.rank(), peer.transport(), null, null);
      return;
    }
    double latencyMicros = oneWayNanos(peer.rank(), SMALL_BYTES) / 1e3;
    sendingLarge = true;
    double megabytesPerSecond = LARGE_BYTES * 1e3 / oneWayNanos(peer.rank(), LARGE_BYTES);
    sendingLarge = false;
    table.add(peer.rank(), peer.transport(), tenths(latencyMicros), tenths(megabytesPerSecond));
  }

  /** Half the median round trip. The lower rank keeps the time, and marks its last message. */
  private double oneWayNanos(int peer, int bytes) {
    TypedBuffer ball = message.slice(0, bytes);
    trips.clear();
    long end = System.nanoTime() + EACH_SIZE.toNanos();
    do {
      long start = System.nanoTime();
      if (group.rank() < peer) {
        boolean more = trips.size() < LEAST_TRIPS || (end - start > 0 && trips.size() < MOST_TRIPS);
        ball.setLong(0, more ? 1 : 0);
        group.send(ball, peer);
        group.recv(ball, peer);
      } else {
        group.recv(ball, peer);
        group.send(ball, peer);
      }
      trips.add(System.nanoTime() - start);
    } while (ball.getLong(0) != 0);
    Collections.sort(trips);
    return Math.max(1, trips.get(trips.size() / 2)) / 2.0;
  }

  private static double tenths(double value) {
    return Math.round(value * 10) / 10.0;
  }
}
