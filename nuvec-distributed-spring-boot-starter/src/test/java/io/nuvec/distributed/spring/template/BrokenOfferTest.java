package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.group.SideGroup;
import io.nuvec.distributed.spring.template.Probes.Job;
import io.nuvec.distributed.support.Rings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** Rank 0's links fail while it offers a request, so it cannot tell whether rank 1 has begun. */
class BrokenOfferTest {
  private final List<ConfigurableApplicationContext> ranks = new ArrayList<>();

  @AfterEach
  void stop() {
    ranks.forEach(ConfigurableApplicationContext::close);
  }

  @Test
  void aRequestThatNoRankStartedRunsOnTheNewLinks() {
    GroupTemplate template = start((side, offer) -> {});

    assertThat(template.invokeAll("job", Job.sound(1), int.class)).containsExactly(3, 3);

    assertThat(probes(0).started).containsExactly(1);
    assertThat(probes(1).started).containsExactly(1);
  }

  @Test
  void aRequestThatAnotherRankStartedFailsAndIsNotRunAgain() {
    GroupTemplate template =
        start(
            (side, offer) -> {
              side.allGatherBytes(offer);
              await().until(() -> probes(1).started.contains(1));
            });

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
        startAdvised(
            call -> {
              if (call.getMethod().getName().equals("openSide") && armed.getAndSet(false)) {
                throw new OutOfMemoryError("injected");
              }
              return call.proceed();
            });

    assertThat(template.invokeAll("job", Job.sound(1), int.class)).containsExactly(3, 3);
    assertThat(armed).isFalse();
  }

  private GroupTemplate start(BiConsumer<SideGroup, byte[]> beforeFailing) {
    AtomicBoolean armed = new AtomicBoolean(true);
    byte offerTag = Frame.OFFER.allocate(0).get(0);
    MethodInterceptor failFirstOffer =
        call -> {
          if (call.getMethod().getName().equals("allGatherBytes")
              && call.getArguments()[0] instanceof byte[] frame
              && frame[0] == offerTag
              && armed.getAndSet(false)) {
            SideGroup side = (SideGroup) call.getThis();
            beforeFailing.accept(side, frame);
            side.abort("injected");
          }
          return call.proceed();
        };
    return startAdvised(
        call ->
            call.getMethod().getName().equals("openSide")
                ? advised(call.proceed(), failFirstOffer)
                : call.proceed());
  }

  private GroupTemplate startAdvised(MethodInterceptor onRankZero) {
    List<FormedGroup> groups = Rings.tcp().form(2);
    ranks.add(run((Group) advised(groups.get(0), onRankZero)));
    ranks.add(run(groups.get(1)));
    return ranks.get(0).getBean(GroupTemplate.class);
  }

  private static Object advised(Object target, MethodInterceptor advice) {
    ProxyFactory proxy = new ProxyFactory(target);
    proxy.addAdvice(advice);
    return proxy.getProxy();
  }

  private static ConfigurableApplicationContext run(Group own) {
    return Cluster.application(Probes.class)
        .initializers(
            context -> ((GenericApplicationContext) context).registerBean(Group.class, () -> own))
        .run();
  }

  private Probes probes(int rank) {
    return ranks.get(rank).getBean(Probes.class);
  }
}
