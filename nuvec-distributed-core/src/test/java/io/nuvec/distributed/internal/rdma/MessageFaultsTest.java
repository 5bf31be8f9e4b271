package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.rdma.FakeDevice.Fault;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults on the cable between ranks 1 and 2, whose heartbeats meet only at rank 0. */
@MostlyWaits
class MessageFaultsTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  private final Cluster cluster =
      Cluster.mesh(3, 1)
          .fake()
          .settings(Rings.tcp().timeout(TIMEOUT).formTimeout(Duration.ofSeconds(30)));
  private final List<Group> groups = cluster.form();

  @AfterEach
  void close() {
    Ranks.close(groups);
    cluster.fabric().assertNoBreachOrLeak();
  }

  @ParameterizedTest
  @CsvSource({
    "LOSE, was lost",
    "OVERTAKE, was lost",
    "REPEAT, was repeated",
    "DAMAGE, arrived damaged",
    "RECEIVE_ERROR, receive completed with status 1",
    "SEND_ERROR, (send completed with status 4|was lost)"
  })
  void aFaultInALargeSendFailsEveryRank(Fault fault, String cause) {
    cluster.device(1, 2).inject(fault);

    List<Throwable> thrown = sendThenWait(1 << 20);

    assertThat(thrown)
        .allSatisfy(
            one ->
                assertThat(one)
                    .isInstanceOf(PeerFailedException.class)
                    .hasMessageFindingMatch("on RDMA device rdma_en.*" + cause));
    assertThat(groups).noneMatch(group -> group.health().isUp());
  }

  @Test
  void aLostLastMessageFailsTheGroup() {
    cluster.device(1, 2).inject(Fault.LOSE);

    Ranks.each(List.of(groups.get(1)), sender -> sender.send(TypedBuffer.of(new byte[1]), 2));

    assertThatExceptionOfType(PeerFailedException.class)
        .isThrownBy(() -> groups.get(2).recv(TypedBuffer.of(new byte[1]), 1))
        .withMessageContaining("a message was lost: the peer has sent 2 and only 1 arrived");
    await().until(() -> groups.stream().noneMatch(group -> group.health().isUp()));
  }

  @Test
  void aLostLastMessageOfARankThatHasLeftFailsItsReceiver() {
    cluster.device(1, 2).inject(Fault.LOSE);
    groups.get(1).send(TypedBuffer.of(new byte[1]), 2);
    groups.get(1).close();

    assertThatExceptionOfType(PeerFailedException.class)
        .isThrownBy(() -> groups.get(2).recv(TypedBuffer.of(new byte[1]), 1))
        .extracting(PeerFailedException::rank)
        .isEqualTo(1);
  }

  @Test
  void aCableThatIsPulledFromIdleRanksTurnsHealthDown() {
    cluster.device(1, 2).takePortDown();

    groups.forEach(
        group ->
            assertThat(Trial.awaitDown(group))
                .hasMessageContainingAll("rank 1", "rank 2", "Check its cable"));
  }

  @Test
  void aLostMessageThatNobodyWaitsForYetTurnsHealthDown() {
    cluster.device(1, 2).inject(Fault.LOSE);
    groups.get(1).send(TypedBuffer.of(new byte[1]), 2);

    groups.forEach(
        group -> assertThat(Trial.awaitDown(group)).hasMessageContaining("a message was lost"));
  }

  @Test
  void lostCreditsFailEveryRank() {
    cluster.device(2, 1).inject(Fault.LOSE_CREDITS);

    assertThat(sendThenWait(2 << 20))
        .allSatisfy(one -> assertThat(one).hasMessageContaining("was lost"));
  }

  @Test
  void aReceiverThatIsIdleForLongerThanTheTimeoutLosesNothing() throws Exception {
    groups.get(1).send(TypedBuffer.of(new int[] {42}), 2);
    Thread.sleep(TIMEOUT.toMillis() * 3 / 2);

    int[] received = {0};
    groups.get(2).recv(TypedBuffer.of(received), 1);

    assertThat(received).containsExactly(42);
    Ranks.each(groups, Group::barrier);
  }

  private List<Throwable> sendThenWait(int bytes) {
    return Ranks.thrown(
        groups,
        group -> {
          if (group.rank() == 1) {
            group.send(TypedBuffer.of(new byte[bytes]), 2);
          } else if (group.rank() == 2) {
            group.recv(TypedBuffer.of(new byte[bytes]), 1);
          }
          group.barrier();
        });
  }
}
