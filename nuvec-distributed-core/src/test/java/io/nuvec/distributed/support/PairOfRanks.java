package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.registry.GroupRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.awaitility.core.ConditionFactory;

/** A ring of two on loopback. The test brings rank 0, and this plays rank 1, as often as asked. */
public final class PairOfRanks implements AutoCloseable {
  /** For what takes milliseconds, but must not fail on a loaded machine. */
  public static final Duration PATIENCE = Duration.ofSeconds(30);

  private final int port = FreePorts.next();
  private final String hosts = "127.0.0.1:" + port + ",127.0.0.1:" + FreePorts.next();
  private final List<GroupRegistry> peers = new CopyOnWriteArrayList<>();

  public static ConditionFactory soon() {
    return await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(5)).atMost(PATIENCE);
  }

  public static <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> new Thread(task).start())
        .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  /** Sums the rank plus one, which gives 3 in a pair. */
  public static int sum(Group group) {
    int[] value = {group.rank() + 1};
    group.allSum(value);
    return value[0];
  }

  public static void assertSumTogether(Group one, Group other) {
    CompletableFuture<Integer> theirs = inBackground(() -> sum(other));
    assertThat(sum(one)).isEqualTo(3);
    assertThat(theirs.join()).isEqualTo(3);
  }

  /** Starts a sum on another thread, and returns once it is inside the call. */
  public static CompletableFuture<Integer> blockedSum(Group group) {
    Group generation = group.current(PATIENCE);
    int callsBefore = Communicator.behind(generation).recentCalls().size();
    CompletableFuture<Integer> sum = inBackground(() -> sum(group));
    soon().until(() -> Communicator.behind(generation).recentCalls().size() > callsBefore);
    return sum;
  }

  /** The port of rank 0. */
  public int port() {
    return port;
  }

  public String hosts() {
    return hosts;
  }

  public GroupConfig.Builder config(int rank) {
    return GroupConfig.builder().rank(rank).ringHosts(hosts);
  }

  /** Starts rank 1 anew, as a restarted process would. */
  public CompletableFuture<Group> startPeer() {
    GroupRegistry peer = new GroupRegistry(config(1).build());
    peers.add(peer);
    return inBackground(peer::init);
  }

  public boolean rankZeroListens() {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  @Override
  public void close() {
    peers.forEach(GroupRegistry::close);
  }
}
