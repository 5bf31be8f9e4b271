package io.nuvec.distributed.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.CpuLimit;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Rings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A {@link WaitingRank} whose peer, in this process, is late for every sum. */
@Timeout(120)
class WaitingIT {
  private static final Duration LATE = Duration.ofNanos(1_500_000);
  private static final Duration LIMIT = Duration.ofSeconds(30);
  private static final int STEPS = 500;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRankThatMeetsItsCpuLimitSleepsWhileItWaits(boolean sharedMemory) throws Exception {
    try (CpuLimit limit = new CpuLimit(4);
        LatePeer peer = new LatePeer(limit.running(Child.java(WaitingRank.class)), sharedMemory)) {
      limit.set(0.25);
      peer.sums("sums", STEPS);

      long processorNanos = peer.sums("sums", STEPS);

      assertThat(Duration.ofNanos(processorNanos / STEPS)).isLessThan(LATE.dividedBy(4));
      if (Prerequisites.isFullRun()) {
        printStepsOverThoseOfASocket(peer);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aVirtualThreadLeavesItsCarrierToOthersWhileItWaits(boolean sharedMemory) throws Exception {
    List<String> command = new ArrayList<>(Child.java(WaitingRank.class));
    command.set(0, javaWithVirtualThreads());
    command.add(1, "-Djdk.virtualThreadScheduler.maxPoolSize=1");
    command.add(1, "-Djdk.virtualThreadScheduler.parallelism=1");
    try (LatePeer peer = new LatePeer(command, sharedMemory)) {
      assertThat(peer.sums("virtual", STEPS))
          .as("sums in which another thread ran")
          .isGreaterThan(STEPS / 2);
    }
  }

  /** Java 21 takes another path than 25, and {@code -Dnuvec.ranks.java=PATH} tries it. */
  private static String javaWithVirtualThreads() throws IOException {
    String chosen = System.getProperty("nuvec.ranks.java");
    return chosen != null ? chosen : Child.java25().toString();
  }

  /** The figure in docs/performance.md. */
  private static void printStepsOverThoseOfASocket(LatePeer peer) throws Exception {
    for (int pair = 0; pair < 5; pair++) {
      long start = System.nanoTime();
      peer.swaps(STEPS);
      long middle = System.nanoTime();
      peer.sums("sums", STEPS);
      double ratio = (double) (middle - start) / (System.nanoTime() - middle);
      System.out.printf("%s: %.2f of a blocking socket's steps%n", peer.transport(), ratio);
    }
  }

  private static final class LatePeer implements AutoCloseable {
    private final Child rank;
    private final Group group;
    private final Socket socket;

    LatePeer(List<String> command, boolean sharedMemory) throws IOException {
      var hosts = FreePorts.ring(2, 1);
      try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        server.setSoTimeout((int) LIMIT.toMillis());
        List<String> withPort = new ArrayList<>(command);
        withPort.add(Integer.toString(server.getLocalPort()));
        rank =
            Child.start(
                withPort,
                Map.of(
                    "NUVEC_DISTRIBUTED_RANK",
                    "0",
                    "NUVEC_DISTRIBUTED_RING_HOSTS",
                    hosts.get(0).get(0) + "," + hosts.get(1).get(0)));
        try {
          group = Rings.tcp().sharedMemory(sharedMemory).join(1, hosts, 0);
          socket = server.accept();
        } catch (IOException | RuntimeException e) {
          rank.close();
          throw new AssertionError(rank.output(), e);
        }
      }
      socket.setTcpNoDelay(true);
      socket.setSoTimeout((int) LIMIT.toMillis());
    }

    String transport() {
      return group.health().peers().get(0).transport();
    }

    long sums(String order, int steps) throws Exception {
      rank.writeLine(order + " " + steps);
      for (int step = 0; step < steps; step++) {
        LockSupport.parkNanos(LATE.toNanos());
        WaitingRank.sum(group);
      }
      return count();
    }

    void swaps(int steps) throws Exception {
      rank.writeLine("socket " + steps);
      for (int step = 0; step < steps; step++) {
        LockSupport.parkNanos(LATE.toNanos());
        socket.getOutputStream().write(socket.getInputStream().read());
      }
      assertThat(count()).isEqualTo(steps);
    }

    private long count() throws InterruptedException {
      return Long.parseLong(rank.awaitLine("count ", LIMIT).substring("count ".length()));
    }

    @Override
    public void close() throws IOException {
      rank.close();
      group.close();
      socket.close();
    }
  }
}
