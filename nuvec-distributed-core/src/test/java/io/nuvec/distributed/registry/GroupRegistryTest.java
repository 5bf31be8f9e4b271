package io.nuvec.distributed.registry;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static io.nuvec.distributed.support.PairOfRanks.assertSumTogether;
import static io.nuvec.distributed.support.PairOfRanks.inBackground;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.lifecycle.RegistryAccess;
import io.nuvec.distributed.support.PairOfRanks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GroupRegistryTest {
  @AutoClose private final PairOfRanks pair = new PairOfRanks();
  @AutoClose private GroupRegistry registry = new GroupRegistry(pair.config(0).build());
  @TempDir Path folder;

  @Test
  void withNothingSetEachInitIsANewGroupOfOne() {
    registry = new GroupRegistry(GroupConfig.builder().build());

    Group group = registry.init();

    assertThat(group.size()).isOne();
    assertThat(PairOfRanks.sum(group)).isOne();
    assertThatThrownBy(() -> group.send(TypedBuffer.of(new int[1]), 0))
        .isInstanceOf(IllegalArgumentException.class);
    assertThat(registry.init()).isNotSameAs(group);
    assertThat(registry.defaultGroup().size()).isOne();
  }

  @Test
  void strictNamesWhatEachBackendLacks() {
    registry = new GroupRegistry(GroupConfig.builder().strict(true).build());

    assertThatThrownBy(registry::init)
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("MLX_HOSTFILE", "JACCL_COORDINATOR");
    assertThat(registry.init(false, Backend.ANY).size()).isOne();
  }

  @Test
  void setButBrokenIsAnErrorUntilItIsMended() throws IOException {
    Path hostfile = folder.resolve("hosts.json");
    registry = new GroupRegistry(GroupConfig.builder().rank(0).ringHostfile(hostfile).build());

    assertThatThrownBy(registry::init)
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContaining("hosts.json");

    Files.writeString(hostfile, "[[\"127.0.0.1:" + pair.port() + "\"]]");
    assertThat(registry.init().health().isUp()).isTrue();
  }

  @Test
  void threadsThatCallAtOnceGetOneGroupUnderBothNames() {
    List<CompletableFuture<Group>> calls =
        Stream.of(Backend.ANY, Backend.RING, Backend.ANY, Backend.RING)
            .map(backend -> inBackground(() -> registry.init(false, backend)))
            .toList();
    Group peer = pair.startPeer().join();

    assertThat(calls.stream().map(CompletableFuture::join)).containsOnly(registry.defaultGroup());
    assertSumTogether(registry.defaultGroup(), peer);
  }

  @Test
  void anyStaysWithTheFirstBackendAndTheDefaultMovesToTheLast() throws IOException {
    registry = new GroupRegistry(bothBackendsOfOneRank());

    Group jaccl = registry.init(true, Backend.JACCL);
    Group ring = registry.init(true, Backend.RING);

    assertThat(ring).isNotSameAs(jaccl).isSameAs(registry.defaultGroup());
    assertThat(registry.init()).isSameAs(jaccl);
  }

  @Test
  void aFailedDefaultIsResetToTheHealthyGroupThatInitReturns() throws IOException {
    registry = new GroupRegistry(bothBackendsOfOneRank());
    Group ring = registry.init();
    registry.init(true, Backend.JACCL).close();

    assertThat(registry.init()).isSameAs(ring).isSameAs(registry.defaultGroup());
  }

  @Test
  void aFailedDefaultKeepsThrowingUntilInitFormsTheNextGeneration() {
    CompletableFuture<Group> peer = pair.startPeer();
    Group first = registry.init();
    peer.join().close();
    soon().until(() -> !first.health().isUp());

    RegistryAccess.cacheOf(registry).evict();
    assertThat(registry.init(false, Backend.JACCL).size()).isOne();
    assertThatThrownBy(registry.defaultGroup()::barrier).isInstanceOf(PeerFailedException.class);

    peer = pair.startPeer();
    Group second = registry.init();
    assertThat(registry.defaultGroup()).isSameAs(second);
    assertThat(List.of(second.generation(), peer.join().generation())).containsOnly(2L);
    assertSumTogether(second, peer.join());
    assertThatThrownBy(first::barrier).isInstanceOf(PeerFailedException.class);
  }

  @Test
  void aPeerThatNeverComesIsNamedAndALaterInitTriesAgain() {
    registry = new GroupRegistry(pair.config(0).formTimeout(Duration.ofMillis(300)).build());

    Throwable first = catchThrowable(registry::init);

    assertThat(first).isInstanceOf(GroupUnavailableException.class).hasMessageContaining("rank 1");
    assertThatThrownBy(registry::init).hasSameClassAs(first).isNotSameAs(first);
  }

  @Test
  void closeCancelsFormingAndFreesThePort() {
    CompletableFuture<Group> forming = inBackground(registry::init);
    soon().until(pair::rankZeroListens);

    RegistryAccess.cacheOf(registry).evict();
    registry.close();

    assertThatThrownBy(forming::join).hasCauseInstanceOf(GroupClosedException.class);
    soon().until(() -> !pair.rankZeroListens());
    assertThatThrownBy(registry::init).isInstanceOf(GroupClosedException.class);
  }

  @Test
  void anInterruptOfTheOnlyCallerCancelsForming() {
    Thread.currentThread().interrupt();
    Throwable thrown = catchThrowable(registry::init);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(thrown).isInstanceOf(GroupClosedException.class);
    soon().until(() -> !pair.rankZeroListens());
    CompletableFuture<Group> peer = pair.startPeer();
    assertSumTogether(registry.init(), peer.join());
  }

  @Test
  void anInterruptOfOneCallerLeavesTheOthersTheirAttempt() {
    CompletableFuture<Group> patient = inBackground(registry::init);
    soon().until(pair::rankZeroListens);

    Thread.currentThread().interrupt();
    Throwable thrown = catchThrowable(registry::init);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(thrown).isInstanceOf(GroupClosedException.class);
    Group peer = pair.startPeer().join();
    assertSumTogether(patient.join().current(PATIENCE), peer);
  }

  private GroupConfig bothBackendsOfOneRank() throws IOException {
    return GroupConfig.builder()
        .rank(0)
        .ringHosts("127.0.0.1:" + pair.port())
        .jacclDevices(Files.writeString(folder.resolve("devices.json"), "[[null]]"))
        .jacclCoordinator("127.0.0.1:" + pair.port())
        .build();
  }
}
