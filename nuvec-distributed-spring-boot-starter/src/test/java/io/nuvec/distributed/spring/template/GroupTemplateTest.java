package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.spring.template.Probes.async;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.spring.template.Probes.Job;
import io.nuvec.distributed.spring.template.Probes.Point;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ParameterizedTypeReference;

/** What one invocation does on three ranks, whether its listener behaves or not. */
class GroupTemplateTest {
  private static final int LIMIT = 1 << 20;

  private static Cluster cluster;
  private static GroupTemplate template;

  @BeforeAll
  static void start() {
    cluster = Cluster.of(3, Probes.class, "spring.main.lazy-initialization=true");
    template = cluster.template(0);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @AfterEach
  void theNextInvocationWorksAndTheGroupIsUnharmed() {
    assertThat(template.invokeAll("job", Job.sound(10), int.class)).containsExactly(33, 33, 33);
    for (int rank = 0; rank < 3; rank++) {
      assertThat(cluster.bean(rank, Group.class).health().isUp()).isTrue();
      assertThat(cluster.bean(rank, Group.class).generation()).isOne();
    }
  }

  @Test
  void theCallerGetsItsOwnRanksResultOrAll() {
    for (int rank = 0; rank < 3; rank++) {
      assertThat(cluster.template(rank).invoke("rank", null, Integer.class)).isEqualTo(rank);
      assertThat(cluster.template(rank).invokeAll("rank", null, Long.class))
          .containsExactly(0L, 1L, 2L);
    }
  }

  @Test
  void anExceptionOfItsOwnInsideACallIsThatListenersFailure() {
    assertThatThrownBy(() -> template.invoke("combine-badly", null))
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("a bug in the combiner");
  }

  @Test
  void aRetryLoopInAListenerEndsOnceItsGroupHasFailed() throws InterruptedException {
    assertThatThrownBy(() -> template.invoke("retry", null)).hasMessageContaining("a bug");

    assertThat(cluster.bean(0, Probes.class).gaveUp.tryAcquire(10, TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void requestsAndResultsMayBeGeneric() {
    ParameterizedTypeReference<List<Point>> points = new ParameterizedTypeReference<>() {};
    List<Point> request = List.of(new Point(1, 5));

    assertThat(cluster.template(2).invoke("shift", request, points))
        .containsExactly(new Point(3, 5));
    assertThat(template.invokeAll("shift", request, points))
        .containsExactly(request, List.of(new Point(2, 5)), List.of(new Point(3, 5)));
  }

  @Test
  void aVoidListenerGivesNull() {
    assertThat(template.invoke("nothing", "ignored", String.class)).isNull();
    assertThat(template.invokeAll("nothing", null, Void.class)).containsExactly(null, null, null);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 4096, 4097, LIMIT})
  void bytesTravelAsTheyAre(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);

    assertThat(cluster.template(1).invokeAll("echo", bytes, byte[].class))
        .containsExactly(bytes, bytes, bytes);
  }

  @Test
  void bytesAreConvertedAsOtherArraysAre() {
    byte[] digits = {49, 50};

    assertThat(template.invokeAll("describe", digits, String.class)).containsOnly("[49, 50]");
    assertThat(template.invokeAll("echo", digits, Object.class)).containsOnly(List.of(49, 50));
    assertThat(template.invoke("echo", new int[] {49, 50}, long[].class)).containsExactly(49, 50);
  }

  @Test
  void vectorsTravelAsBytes() {
    float[] vectors = new float[128 * 768];
    Arrays.fill(vectors, (float) Math.PI);

    assertThat(template.invokeAll("echo-buffer", vectors, float[].class))
        .containsExactly(vectors, vectors, vectors);
    assertThat(
            template.invokeAll(
                "echo-buffer", TypedBuffer.allocate(DType.BFLOAT16, 5), TypedBuffer.class))
        .map(Object::toString)
        .containsOnly("bfloat16 x 5");
  }

  @Test
  void whatTravelsHasASizeLimit() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> template.invoke("echo", new byte[LIMIT + 1]))
        .withMessageContainingAll("1048577", "1048576", "template.max-payload-size");
    assertThatThrownBy(() -> template.invokeAll("zeros", LIMIT + 1, byte[].class))
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("the result has 1048577 bytes");
    assertThat(template.invoke("zeros", LIMIT + 1, byte[].class)).hasSize(LIMIT + 1);
  }

  @Test
  void aValueOfTheWrongTypeIsNamed() {
    assertThatThrownBy(() -> template.invoke("zeros", "many"))
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("the request cannot be read as int");
    assertThatThrownBy(() -> template.invoke("zeros", null))
        .hasMessageContaining("the request is null");
    assertThatThrownBy(() -> template.invoke("rank", null, Point.class))
        .isExactlyInstanceOf(DistributedException.class)
        .hasMessageContaining("ran on every rank, but the result cannot be read as");
  }

  @Test
  void aListenerMayGatherBytesAndSend() {
    assertThat(template.invoke("gather-ranks", null, byte[][].class))
        .isDeepEqualTo(new byte[][] {{}, {0}, {0, 0}});
    assertThat(template.invokeAll("pass-right", null, int.class)).containsExactly(0, 0, 0);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void aListenerThatThrowsFreesTheRanksInsideACollective(int failOn) {
    assertThatThrownBy(() -> template.invoke("job", new Job(7, failOn)))
        .isInstanceOfSatisfying(
            ListenerFailedException.class,
            e -> {
              assertThat(e.rank()).isEqualTo(failOn);
              assertThat(e.getCause() != null).isEqualTo(failOn == 0);
            })
        .hasMessage(
            "listener 'job' failed on rank %d: java.lang.IllegalStateException: job 7 is cursed",
            failOn);
  }

  @Test
  void theCallerFailsEvenIfItsOwnListenerReturned() {
    assertThatThrownBy(() -> template.invoke("hold", new Job(-1, 2)))
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("rank 2: java.lang.AssertionError");
  }

  @ParameterizedTest
  @ValueSource(strings = {"allSum", "allGatherBytes", "send"})
  void aCallThatOnlyOneRankMakesFailsTheInvocation(String call) {
    assertThatThrownBy(() -> template.invoke("stray", call))
        .isInstanceOf(CallMismatchException.class)
        .hasMessageContaining("the invocation of 'stray' failed");
  }

  @Test
  void aListenerPastItsDeadlineIsInterrupted() throws InterruptedException {
    GroupOperations hasty = template.withTimeout(Duration.ofMillis(700));

    assertThatThrownBy(() -> hasty.invoke("hold", new Job(2, -1)))
        .isInstanceOfSatisfying(
            InvocationTimeoutException.class, e -> assertThat(e.mayHaveStarted()).isTrue());
    cluster.bean(2, Probes.class).interrupted.acquire();
  }

  @Test
  void aListenerThatIgnoresItsDeadlineHoldsUpNoCaller() {
    GroupOperations hasty = template.withTimeout(Duration.ofMillis(700));

    assertThatThrownBy(() -> hasty.invoke("hold-deaf", 0))
        .isInstanceOf(InvocationTimeoutException.class);
    cluster.bean(0, Probes.class).released.release();
  }

  @Test
  void aListenersGroupEndsWithIt() {
    template.invoke("close", null);
    template.invoke("self-interrupt", null);
    template.invoke("leak", null);

    assertThatIllegalStateException()
        .isThrownBy(cluster.bean(1, Probes.class).leaked::barrier)
        .withMessageContaining("has returned");
    cluster.bean(1, Probes.class).leaked.abort(new IllegalStateException("too late to matter"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"split", "submit"})
  void aListenerCannotStartWhatWouldOutliveIt(String call) {
    assertThatThrownBy(() -> template.invoke("misuse", call))
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("a listener's Group has no " + call);
  }

  @Test
  void aListenerThatAbortsFailsOnlyItsInvocation() {
    assertThatThrownBy(() -> template.invoke("misuse", "no such shard"))
        .hasMessageContaining("rank 1 aborted the group: java.lang.IllegalStateException: no such");
  }

  @Test
  void aListenerCannotInvoke() {
    assertThatThrownBy(() -> template.invoke("recurse", null))
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("a listener cannot invoke 'nothing'");
  }

  @Test
  void theApplicationsOwnCallOutlastsAFailedInvocation() {
    int[][] values = {{1}, {2}, {4}};
    CompletableFuture<Void> early = async(() -> cluster.bean(0, Group.class).allSum(values[0]));

    assertThatThrownBy(() -> template.invoke("job", new Job(1, 1)))
        .isInstanceOf(ListenerFailedException.class);
    IntStream.of(1, 2)
        .mapToObj(rank -> async(() -> cluster.bean(rank, Group.class).allSum(values[rank])))
        .toList()
        .forEach(CompletableFuture::join);
    early.join();

    assertThat(values).isDeepEqualTo(new int[][] {{7}, {7}, {7}});
  }

  @Test
  void badArgumentsAreRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> template.invoke(" ", null));
    assertThatIllegalArgumentException().isThrownBy(() -> template.withTimeout(Duration.ZERO));
  }
}
