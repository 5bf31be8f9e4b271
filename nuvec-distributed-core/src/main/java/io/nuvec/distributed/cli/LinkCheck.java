package io.nuvec.distributed.cli;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.TypedBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Measures each link of a formed group by ping-pong, one pair of ranks at a time. */
final class LinkCheck {
  private static final int SMALL_BYTES = 8;
  private static final int LARGE_BYTES = 4 << 20;
  private static final Duration EACH_SIZE = Duration.ofMillis(250);
  private static final int LEAST_TRIPS = 3;
  private static final int MOST_TRIPS = 100_000;

  /** Larger groups link neighbours alone. */
  private static final int MOST_RANKS_IN_A_MESH = 16;

  private final Group group;
  private final Report.Table table;
  private final TypedBuffer message = TypedBuffer.allocate(DType.INT8, LARGE_BYTES);

  private LinkCheck(Group group, Report report) {
    this.group = group;
    table = report.table("links", "peer", "transport", "latencyMicros", "megabytesPerSecond");
  }

  static void run(Group group, Report report) {
    GroupHealth health = group.health();
    report.note("The group formed: " + health.details() + ".");
    LinkCheck check = new LinkCheck(group, report);
    int size = group.size();
    for (int low = 0; low < size; low++) {
      for (int high = low + 1; high < size; high++) {
        if (size <= MOST_RANKS_IN_A_MESH || high - low == 1 || high - low == size - 1) {
          check.takeTurn(low, high, health.peers());
        }
      }
    }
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
    double megabytesPerSecond = LARGE_BYTES * 1e3 / oneWayNanos(peer.rank(), LARGE_BYTES);
    table.add(peer.rank(), peer.transport(), tenths(latencyMicros), tenths(megabytesPerSecond));
  }

  /** Half the median round trip. The lower rank keeps the time, and marks its last message. */
  private double oneWayNanos(int peer, int bytes) {
    TypedBuffer ball = message.slice(0, bytes);
    List<Long> trips = new ArrayList<>();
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
