package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A device that cannot be used fails forming with the cause and the way out, and leaks nothing. */
@MostlyWaits
class DeviceErrorsTest {
  private final Cluster cluster = Cluster.mesh(2, 2).fake();
  private final FakeDevice second = cluster.host(0).device("rdma_en11");

  @AfterEach
  void leaksNothing() {
    cluster.fabric().assertNoBreachOrLeak();
  }

  @Test
  void noDevices() {
    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> formOn(cluster.fabric().addHost()))
        .withMessageContainingAll("no RDMA devices", "rdma_ctl enable");
  }

  @Test
  void anUnknownDevice() {
    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> formOn(cluster.host(1)))
        .withMessageContainingAll("names RDMA device rdma_en10", "has only rdma_en00, rdma_en01");
  }

  @Test
  void aNameInAnotherCaseIsNotUnknown() {
    second.takePortDown();

    assertThatExceptionOfType(GroupUnavailableException.class)
        .isThrownBy(() -> Device.open(cluster.host(0), "RDMA_EN11"))
        .withMessageContaining("rdma_en11 is down");
  }

  @Test
  void aPortThatIsDown() {
    second.takePortDown();

    assertThatExceptionOfType(GroupUnavailableException.class)
        .isThrownBy(() -> cluster.join(0))
        .withMessageContainingAll("port of RDMA device rdma_en11 is down", "Check its cable");
  }

  @Test
  void noIpv4Gid() {
    second.removeAddress();

    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> cluster.join(0))
        .withMessageContainingAll("rdma_en11 has no IPv4 GID", "sudo ifconfig en11 inet");
  }

  @Test
  void aNullProtectionDomain() {
    second.refuseProtectionDomains();

    assertThatExceptionOfType(GroupUnavailableException.class)
        .isThrownBy(() -> cluster.join(0))
        .withMessageContaining("rdma_en11 refused ibv_alloc_pd (errno 12)");
  }

  @Test
  void aDepthTooSmallForALink() {
    second.grantDepth(3);

    assertThatExceptionOfType(GroupUnavailableException.class)
        .isThrownBy(() -> cluster.join(0))
        .withMessageContaining("granted a queue depth of 3, and a link needs 4");
  }

  @Test
  void reliableQueuePairsOnThunderbolt() {
    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> cluster.queuePair(QueuePairChoice.RC).join(0))
        .withMessageContainingAll("jaccl.queue-pair is rc", "only uc");
  }

  @Test
  void aGidThatMovesDuringFormingFailsEveryRankWithItsIndex() throws Exception {
    FutureTask<Throwable> early = Ranks.start(() -> catchThrowable(() -> cluster.join(0)));
    await()
        .pollDelay(Duration.ZERO)
        .until(() -> cluster.fabric().openHandles().toString().contains("QueuePair of rdma_en11"));
    second.moveGidTo(2);

    Throwable late = catchThrowable(() -> cluster.join(1));

    assertThat(List.of(early.get(), late))
        .allSatisfy(
            thrown ->
                assertThat(thrown)
                    .isInstanceOf(GroupUnavailableException.class)
                    .hasMessageContainingAll(
                        "rank 0 could not connect to rank 1", "RTR (errno 22)", "at index 1"));
  }

  @Test
  void aCableInTheWrongPortFailsEveryRankWithBothDevices() {
    cluster.settings(Rings.tcp().formTimeout(Duration.ofSeconds(3)));
    second.plugInElsewhere();

    assertThat(Ranks.thrown(List.of(0, 1), cluster::join))
        .allSatisfy(
            thrown ->
                assertThat(thrown)
                    .isInstanceOf(GroupUnavailableException.class)
                    .hasMessageContainingAll("rdma_en11", "rdma_en01", "nothing arrived"));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aRefusalAtAnyStepEndsThatFormingAndNotTheNext(int failing) throws Exception {
    Ranks.close(cluster.form());
    int steps = cluster.host(failing).steps();
    assertThat(steps).as("ten on each of two cables").isEqualTo(20);

    for (int step = 0; step < steps; step++) {
      // Only a process's first forming takes every step.
      Cluster fresh = Cluster.mesh(2, 2).fake();
      fresh.host(failing).failAfter(step);
      FutureTask<Group> other = Ranks.start(() -> joinUntilFormed(fresh, 1 - failing));

      assertThatExceptionOfType(GroupUnavailableException.class)
          .as("step %d", step)
          .isThrownBy(() -> fresh.join(failing))
          .withMessageContaining("RDMA device rdma_en");
      Ranks.close(List.of(fresh.join(failing), other.get()));
      fresh.fabric().assertNoBreachOrLeak();
    }
  }

  private static Group joinUntilFormed(Cluster cluster, int rank) {
    try {
      return cluster.join(rank);
    } catch (GroupUnavailableException toldOfTheRefusal) {
      assertThat(toldOfTheRefusal).hasMessageContaining("could not connect");
      return cluster.join(rank);
    }
  }

  private void formOn(FakeHost host) {
    JacclBackend.form(host, Rings.tcp().settings(), cluster.layout(0), 0, new CallStatistics());
  }
}
