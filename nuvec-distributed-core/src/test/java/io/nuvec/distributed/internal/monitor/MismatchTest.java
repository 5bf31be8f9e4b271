package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that differ or come late, with direct links and with neighbours alone. */
@MostlyWaits
class MismatchTest {
  private static final int LARGE = 3_000_000;
  private static final String SUM = "allSum(float32 x 12)";

  @RegisterExtension final Trial trial = new Trial();

  @Test
  void operation() {
    assertDiffer(
        SUM, MismatchTest::sum, "broadcast(float32 x 12, root 0)", g -> g.broadcast(floats(12), 0));
    assertDiffer(
        "barrier()",
        Group::barrier,
        "allGather(float32 x 2)",
        g -> g.allGather(floats(2), floats(2 * g.size())));
  }

  @Test
  void type() {
    assertDiffer(SUM, MismatchTest::sum, "allSum(int32 x 12)", g -> g.allSum(new int[12]));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 100_000})
  void count(int count) {
    assertDiffer(
        SUM, MismatchTest::sum, "allSum(float32 x " + count + ")", g -> g.allSum(new float[count]));
  }

  @Test
  void reduction() {
    assertDiffer(SUM, MismatchTest::sum, "allMax(float32 x 12)", g -> g.allMax(floats(12)));
  }

  @Test
  void root() {
    assertMismatchOnEveryReach(
        group -> {
          int root = group.rank() == 1 ? 1 : 0;
          int[] data = {10 + group.rank()};
          group.broadcast(TypedBuffer.of(data), root);
          assertThat(data).containsExactly(10 + root);
          group.barrier();
        },
        "call 1 differs",
        "root 0",
        "root 1");
  }

  @Test
  void aReceiveOfAnotherCountThanWasSent() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    groups.get(0).send(floats(3), 1);

    Throwable thrown = catchThrowable(() -> groups.get(1).recv(floats(2), 0));
    assertMismatch(
        List.of(thrown, Trial.awaitDown(groups.get(0))),
        "send(float32 x 3, to 1)",
        "recv(float32 x 2, from 0)");
  }

  @Test
  void receivesThatWaitForEachOther() {
    onEveryReach(
        groups ->
            assertMismatch(
                Ranks.thrown(groups, g -> g.recv(floats(1), (g.rank() + 1) % g.size())),
                "ranks wait for each other",
                "rank 0 is in recv(float32 x 1, from 1)"));
  }

  @Test
  void sendsThatWaitForEachOther() {
    List<Group> groups = trial.form(Rings.tcp().sharedMemory(true), 2);
    assertMismatch(
        Ranks.thrown(groups, g -> g.send(floats(LARGE), 1 - g.rank())),
        "ranks wait for each other",
        "to 0)",
        "to 1)",
        "use sendRecv");
  }

  /** Rank 0's send to rank 1 is done but unread, and rank 1 waits for rank 0 by way of rank 2. */
  @Test
  void aSendRecvWhoseSendIsDoneWaitsOnlyForItsReceive() {
    Ranks.each(
        trial.form(Rings.tcp(), 4),
        group -> {
          switch (group.rank()) {
            case 0 -> {
              group.sendRecv(floats(1), 1, floats(1), 3);
              group.send(floats(1), 2);
            }
            case 1 -> {
              group.recv(floats(1), 2);
              group.recv(floats(1), 0);
            }
            case 2 -> {
              group.recv(floats(1), 0);
              group.send(floats(1), 1);
            }
            default -> {
              Thread.sleep(2500);
              group.send(floats(1), 0);
            }
          }
          group.barrier();
          assertThat(group.health().isUp()).isTrue();
        });
  }

  @Test
  void aReceiveAgainstACollective() {
    assertMismatchOnEveryReach(
        group -> {
          if (group.rank() == 1) {
            group.recv(floats(1), 0);
          }
          group.barrier();
        },
        "recv(float32 x 1, from 0)",
        "barrier()");
  }

  @Test
  void aChainOfWaitsBehindALateRankIsNoMismatch() {
    onEveryReach(
        groups ->
            Ranks.each(
                groups,
                group -> {
                  if (group.rank() == 0) {
                    Thread.sleep(1800);
                  } else {
                    group.recv(floats(1), group.rank() - 1);
                  }
                  if (group.rank() + 1 < group.size()) {
                    group.send(floats(1), group.rank() + 1);
                  }
                  group.barrier();
                  assertThat(group.health().isUp()).isTrue();
                }));
  }

  @Test
  void theCallTimeoutNamesTheLateRanksOnEveryRank() {
    Duration limit = Duration.ofMillis(1200);
    Ranks.each(
        List.of(Rings.tcp(), Rings.tcp().neighboursOnly()),
        rings -> {
          List<Group> groups = trial.form(rings.callTimeout(limit), 5);
          List<Throwable> thrown =
              Ranks.thrown(
                  groups,
                  group -> {
                    if (group.rank() % 2 == 1) {
                      Trial.awaitDown(group);
                    }
                    sum(group);
                  });
          assertThat(thrown)
              .allSatisfy(
                  e ->
                      assertThat(e)
                          .isInstanceOf(CallTimeoutException.class)
                          .hasMessageContainingAll(
                              "1.2 s", SUM, "ranks 1, 3 have not made the call", "call-timeout"));
        });
  }

  @Test
  void theLast64CallsAreKeptThroughAFailure() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    Ranks.thrown(
        groups,
        group -> {
          for (int count = 1; count < 300; count++) {
            group.allSum(new int[count]);
          }
          group.allSum(new long[1 + group.rank()]);
        });

    assertThat(Communicator.behind(groups.get(1)).recentCalls())
        .hasSize(64)
        .startsWith("call 237, allSum(int32 x 237)")
        .endsWith("call 300, allSum(int64 x 2)");
  }

  /** The last rank makes the odd call. No rank may return from its own. */
  private void assertDiffer(
      String usualText, Consumer<Group> usual, String oddText, Consumer<Group> odd) {
    assertMismatchOnEveryReach(
        group -> {
          (group.rank() == group.size() - 1 ? odd : usual).accept(group);
        },
        "call 1 differs between ranks",
        usualText,
        oddText);
  }

  private void assertMismatchOnEveryReach(Ranks.Action<Group> calls, String... texts) {
    onEveryReach(groups -> assertMismatch(Ranks.thrown(groups, calls), texts));
  }

  private void onEveryReach(Consumer<List<Group>> check) {
    Ranks.each(
        List.of(
            trial.form(Rings.tcp(), 2),
            trial.form(Rings.tcp().sharedMemory(true), 4),
            trial.form(Rings.tcp().neighboursOnly(), 5)),
        check::accept);
  }

  private static void assertMismatch(List<Throwable> thrown, String... texts) {
    assertThat(thrown)
        .allSatisfy(
            e ->
                assertThat(e)
                    .isInstanceOf(CallMismatchException.class)
                    .hasMessageContainingAll(texts));
  }

  private static void sum(Group group) {
    group.allSum(new float[12]);
  }

  private static TypedBuffer floats(int count) {
    return TypedBuffer.of(new float[count]);
  }
}
