package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.spring.Instances;
import io.nuvec.distributed.spring.template.Deeds.Order;
import io.nuvec.distributed.spring.template.internal.AdvisedRanks;
import io.nuvec.distributed.spring.template.internal.Links;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When listeners' links are made, and what happens if they cannot be. */
class SlotLinksTest {
  @AutoClose private final AdvisedRanks ranks = new AdvisedRanks();
  private final AtomicInteger opened = new AtomicInteger();

  @Test
  void onlyACallThatIsCutOffCostsLinks() {
    GroupTemplate template = start(Integer.MAX_VALUE);
    GroupOperations hasty = template.withTimeout(Duration.ofMillis(200));

    for (Order order :
        List.of(new Order(1, -1, "all throw", true), new Order(-1, 1, "throws", true))) {
      assertThatThrownBy(() -> template.invoke("ordered", order))
          .isInstanceOf(ListenerFailedException.class);
    }
    assertThatThrownBy(() -> hasty.invoke("ordered", new Order(1, -1, "all wait", true)))
        .isInstanceOf(InvocationTimeoutException.class);
    assertThat(template.invoke("ordered", Order.sum(1), int.class)).isEqualTo(3);
    assertThat(opened).hasValue(1);

    assertThatThrownBy(() -> hasty.invoke("ordered", new Order(1, 1, "waits", true)))
        .isInstanceOf(InvocationTimeoutException.class);
    assertThat(template.invoke("ordered", Order.sum(1), int.class)).isEqualTo(3);
    assertThat(opened).hasValue(2);
  }

  @ParameterizedTest(name = "links for {0} slots")
  @ValueSource(ints = {1, 3})
  void whereLinksAreScarceFewerRunAtOnce(int most) throws InterruptedException {
    GroupTemplate template = start(most);

    List<CompletableFuture<Integer>> sums =
        IntStream.range(0, 6)
            .mapToObj(
                i -> template.invokeAsync("concurrent", new Order(i, 1, "waits", true), int.class))
            .toList();
    Deeds waiting = ranks.bean(1, Deeds.class);
    waiting.entered.acquire(Math.max(1, most - 1));
    Instances.eventually().until(() -> opened.get() > most);
    waiting.released.release(6);

    assertThat(sums).map(CompletableFuture::join).containsExactly(1, 3, 5, 7, 9, 11);
    assertThat(template.invoke("ordered", Order.sum(1), int.class)).isEqualTo(3);
  }

  @Test
  void aRequestIsNotShedWhileAFreeSlotGetsItsLinks() {
    Semaphore mayLink = new Semaphore(2);
    GroupTemplate template =
        ranks.start(
            Deeds.class,
            (root, id) -> {
              if (id != Communicator.UNCOUNTED_CHILD) {
                mayLink.acquireUninterruptibly();
              }
              return Links.open(root, id);
            });
    template.invoke("concurrent", Order.sum(0));
    Deeds waiting = ranks.bean(1, Deeds.class);
    ranks.assumeRunsTake("concurrent", Duration.ofSeconds(10));

    // Each has time for its own run, but not to wait for another's.
    GroupOperations tight = template.withTimeout(Duration.ofSeconds(12));
    List<CompletableFuture<Integer>> sums = new ArrayList<>();
    for (int i = 0; i < Deeds.CONCURRENCY + 2; i++) {
      sums.add(tight.invokeAsync("concurrent", new Order(i, 1, "waits", true), int.class));
      if (i == 0) {
        waiting.entered.acquireUninterruptibly();
      }
    }
    assertThatThrownBy(sums.get(Deeds.CONCURRENCY + 1)::join).hasMessageContaining("was shed");
    mayLink.release(Deeds.CONCURRENCY);
    waiting.released.release(sums.size());

    assertThat(sums.subList(0, Deeds.CONCURRENCY))
        .map(CompletableFuture::join)
        .containsExactly(1, 3, 5, 7);
  }

  @Test
  void anErrorWhileASlotGetsItsLinksCostsNeitherTheSlotNorARequest() throws InterruptedException {
    GroupTemplate template =
        ranks.start(
            Deeds.class,
            (root, id) -> {
              if (id != Communicator.UNCOUNTED_CHILD && opened.incrementAndGet() == 1) {
                throw new OutOfMemoryError("injected");
              }
              return Links.open(root, id);
            });

    List<CompletableFuture<Integer>> sums =
        IntStream.range(0, Deeds.CONCURRENCY)
            .mapToObj(
                i -> template.invokeAsync("concurrent", new Order(i, 1, "waits", true), int.class))
            .toList();
    Deeds waiting = ranks.bean(1, Deeds.class);
    waiting.entered.acquire(Deeds.CONCURRENCY);
    waiting.released.release(Deeds.CONCURRENCY);

    assertThat(sums).map(CompletableFuture::join).containsExactly(1, 3, 5, 7);
  }

  private GroupTemplate start(int mostSlots) {
    return ranks.start(
        Deeds.class,
        (root, id) -> {
          if (id != Communicator.UNCOUNTED_CHILD && opened.incrementAndGet() > mostSlots) {
            throw new GroupUnavailableException("injected: no queue pair is left");
          }
          return Links.open(root, id);
        });
  }
}
