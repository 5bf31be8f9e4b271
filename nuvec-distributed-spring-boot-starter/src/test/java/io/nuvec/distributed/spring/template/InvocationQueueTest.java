package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.spring.template.Probes.async;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.spring.template.Probes.Job;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What becomes of requests that wait behind a listener, which blocks on rank 0. */
class InvocationQueueTest {
  private final Cluster cluster =
      Cluster.of(2, Probes.class, "nuvec.distributed.template.queue-capacity=2");
  private final Probes blocked = cluster.bean(0, Probes.class);

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void aFullQueueRefusesAndKeepsWhatItHasInOrder() throws InterruptedException {
    CompletableFuture<Void> holder = hold(-1);
    CompletableFuture<Void> waiting =
        CompletableFuture.allOf(queue(1, 1), queue(0, 2), queue(1, 3), queue(0, 4));

    assertThatThrownBy(() -> cluster.template(0).invoke("job", Job.sound(5)))
        .isInstanceOf(InvocationRejectedException.class)
        .hasMessageContainingAll("full at 2", "template.queue-capacity");
    blocked.released.release();
    holder.join();
    waiting.join();

    assertThat(blocked.started).containsExactlyInAnyOrder(1, 2, 3, 4);
    assertThat(blocked.started).containsSubsequence(1, 3).containsSubsequence(2, 4);
  }

  @Test
  void theOldestRequestOfAnyRankGoesFirst() throws InterruptedException {
    CompletableFuture<Void> holder = hold(-1);
    CompletableFuture<Void> older = queue(1, 1);
    // Ranks read their clocks at slightly different moments.
    Thread.sleep(500);
    CompletableFuture<Void> younger = queue(0, 2);

    blocked.released.release();
    CompletableFuture.allOf(holder, older, younger).join();

    assertThat(blocked.started).containsExactly(1, 2);
  }

  @Test
  void queuedRequestsSurviveAFailedInvocation() throws InterruptedException {
    CompletableFuture<Void> holder = hold(0);
    CompletableFuture<Void> waiting = CompletableFuture.allOf(queue(0, 1), queue(1, 2));

    blocked.released.release();
    waiting.join();

    assertThatThrownBy(holder::join).hasCauseInstanceOf(ListenerFailedException.class);
    assertThat(blocked.started).containsExactlyInAnyOrder(1, 2);
  }

  @Test
  void aRequestThatIsGivenUpInTheQueueNeverStarts() throws InterruptedException {
    CompletableFuture<Void> holder = hold(-1);
    GroupOperations hasty = cluster.template(1).withTimeout(Duration.ofMillis(50));

    assertThatThrownBy(() -> hasty.invoke("job", Job.sound(1)))
        .isInstanceOfSatisfying(
            InvocationTimeoutException.class, e -> assertThat(e.mayHaveStarted()).isFalse());
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> cluster.template(1).invoke("job", Job.sound(2)))
        .isExactlyInstanceOf(DistributedException.class)
        .hasMessageContaining("interrupted; the invocation will not start");
    assertThat(Thread.interrupted()).isTrue();
    blocked.released.release();
    holder.join();
    cluster.template(1).invoke("job", Job.sound(3));

    assertThat(blocked.started).containsExactly(3);
    assertThat(cluster.bean(1, Probes.class).started).containsExactly(3);
  }

  @Test
  void aLostRankFailsEveryCallerAtOnceUntilItIsBack() throws InterruptedException {
    CompletableFuture<Void> holder = hold(-1);
    CompletableFuture<Void> waiting = queue(0, 1);

    cluster.stop(1);

    assertThatThrownBy(holder::join).hasCauseInstanceOf(PeerFailedException.class);
    assertThatThrownBy(waiting::join).hasCauseInstanceOf(GroupUnavailableException.class);
    assertThatThrownBy(() -> cluster.template(0).invoke("job", Job.sound(2)))
        .isInstanceOf(GroupUnavailableException.class);

    blocked.released.release();
    cluster.restart(1);

    assertThat(cluster.template(0).invokeAll("job", Job.sound(3), int.class)).containsExactly(7, 7);
    assertThat(cluster.bean(0, Group.class).generation()).isEqualTo(2);
    assertThat(blocked.started).containsExactly(3);
  }

  @Test
  void closingTheContextInterruptsAListenerAndEndsItsCaller() throws InterruptedException {
    CompletableFuture<Void> holder = hold(-1);
    GroupTemplate closed = cluster.template(0);

    cluster.stop(0);

    blocked.interrupted.acquire();
    assertThatThrownBy(holder::join).hasMessageContaining("shutting down");
    assertThatThrownBy(() -> closed.invoke("nothing", null))
        .isInstanceOf(GroupUnavailableException.class);
  }

  private CompletableFuture<Void> hold(int failOn) throws InterruptedException {
    CompletableFuture<Void> call =
        async(() -> cluster.template(0).invoke("hold", new Job(0, failOn)));
    blocked.entered.acquire();
    return call;
  }

  /** Returns once the caller is waiting. */
  private CompletableFuture<Void> queue(int rank, int id) {
    GroupTemplate template = cluster.template(rank);
    return CompletableFuture.runAsync(
        () -> template.invoke("job", Job.sound(id)),
        task -> {
          Thread caller = new Thread(task);
          caller.start();
          await()
              .pollInterval(Duration.ofMillis(10))
              .until(() -> caller.getState() == Thread.State.TIMED_WAITING);
        });
  }
}
