package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.spring.template.Probes.Job;
import io.nuvec.distributed.spring.template.internal.AdvisedRanks;
import io.nuvec.distributed.spring.template.internal.Links;
import io.nuvec.distributed.support.Rings;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;

/** Rank 0's links fail while it offers a request, so it cannot tell whether rank 1 has begun. */
class BrokenOfferTest {
  @AutoClose private final AdvisedRanks ranks = new AdvisedRanks();

  @Test
  void aRequestThatNoRankStartedRunsOnTheNewLinks() {
    GroupTemplate template = start(false);

    assertThat(template.invokeAll("job", Job.sound(1), int.class)).containsExactly(3, 3);

    assertThat(probes(0).started).containsExactly(1);
    assertThat(probes(1).started).containsExactly(1);
  }

  @Test
  void aRequestThatAnotherRankStartedFailsAndIsNotRunAgain() {
    GroupTemplate template = start(true);

    assertThatThrownBy(() -> template.invoke("job", Job.sound(1)))
        .isInstanceOf(PeerFailedException.class)
        .hasMessageContaining("injected");
    template.invoke("job", Job.sound(2));

    assertThat(probes(0).started).containsExactly(2);
    assertThat(probes(1).started).containsExactly(1, 2);
  }

  @Test
  void anErrorWhileOpeningLinksDoesNotEndTheTemplate() {
    AtomicBoolean armed = new AtomicBoolean(true);
    GroupTemplate template =
        ranks.start(
            Probes.class,
            (root, id) -> {
              if (armed.getAndSet(false)) {
                throw new OutOfMemoryError("injected");
              }
              return Links.open(root, id);
            });

    assertThat(template.invokeAll("job", Job.sound(1), int.class)).containsExactly(3, 3);
    assertThat(armed).isFalse();
  }

  private GroupTemplate start(boolean offerArrives) {
    AtomicBoolean armed = new AtomicBoolean(true);
    MethodInterceptor failFirstOffer =
        call -> {
          if (!isOffer(call.getMethod().getName(), call.getArguments())
              || !armed.getAndSet(false)) {
            return call.proceed();
          }
          if (offerArrives) {
            call.proceed();
            await().until(() -> probes(1).started.contains(1));
          }
          Group links = (Group) call.getThis();
          Rings.abort(links, "injected");
          throw links.health().cause().orElseThrow();
        };
    return ranks.start(
        Probes.class,
        (root, id) ->
            id == Communicator.UNCOUNTED_CHILD
                ? advised(root.openChild(id), failFirstOffer)
                : Links.open(root, id));
  }

  private static Links advised(Communicator child, MethodInterceptor advice) {
    ProxyFactory proxy = new ProxyFactory(child.handle());
    proxy.addAdvice(advice);
    Group advised = (Group) proxy.getProxy();
    return new Links(child) {
      @Override
      public Group group() {
        return advised;
      }
    };
  }

  private static boolean isOffer(String method, Object[] arguments) {
    if (method.equals("allGather")) {
      // A message: its length, and then an event of type 0.
      TypedBuffer block = (TypedBuffer) arguments[0];
      return block.getLong(0) != 0 && block.getLong(Integer.BYTES) == 0;
    }
    return false;
  }

  private Probes probes(int rank) {
    return ranks.bean(rank, Probes.class);
  }
}
