package io.nuvec.distributed.spring.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.group.SideGroup;
import io.nuvec.distributed.spring.template.Probes.Job;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rank 0's links fail while it offers a request, so it cannot tell whether rank 1 has begun. */
class BrokenOfferTest {
  @AutoClose private final AdvisedRanks ranks = new AdvisedRanks();

  @ParameterizedTest(name = "wire version {0}")
  @ValueSource(ints = {1, 2})
  void aRequestThatNoRankStartedRunsOnTheNewLinks(int version) {
    GroupTemplate template = start(version, false);

    assertThat(template.invokeAll("job", Job.sound(1), int.class)).containsExactly(3, 3);

    assertThat(probes(0).started).containsExactly(1);
    assertThat(probes(1).started).containsExactly(1);
  }

  @ParameterizedTest(name = "wire version {0}")
  @ValueSource(ints = {1, 2})
  void aRequestThatAnotherRankStartedFailsAndIsNotRunAgain(int version) {
    GroupTemplate template = start(version, true);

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
            2,
            call -> {
              if (call.getMethod().getName().equals("openSide") && armed.getAndSet(false)) {
                throw new OutOfMemoryError("injected");
              }
              return call.proceed();
            });

    assertThat(template.invokeAll("job", Job.sound(1), int.class)).containsExactly(3, 3);
    assertThat(armed).isFalse();
  }

  private GroupTemplate start(int version, boolean offerArrives) {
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
          SideGroup side = (SideGroup) call.getThis();
          side.abort("injected");
          throw side.health().cause().orElseThrow();
        };
    return startAdvised(
        version,
        call ->
            call.getMethod().getName().equals("openSide")
                ? AdvisedRanks.advised(call.proceed(), failFirstOffer)
                : call.proceed());
  }

  private GroupTemplate startAdvised(int version, MethodInterceptor onRankZero) {
    return ranks.start(version, Probes.class, onRankZero);
  }

  private static boolean isOffer(String method, Object[] arguments) {
    if (method.equals("allGather")) {
      // A message of version 2: its length, and then an event of type 0.
      TypedBuffer block = (TypedBuffer) arguments[0];
      return block.getLong(0) != 0 && block.getLong(Integer.BYTES) == 0;
    }
    return method.equals("allGatherBytes")
        && new String((byte[]) arguments[0], UTF_8).matches("(?s)\\x02.*job\\{.*");
  }

  private Probes probes(int rank) {
    return ranks.bean(rank, Probes.class);
  }
}
