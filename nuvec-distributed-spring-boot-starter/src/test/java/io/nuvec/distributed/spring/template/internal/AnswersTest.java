package io.nuvec.distributed.spring.template.internal;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.internal.util.MemberNames;
import io.nuvec.distributed.spring.template.InvocationTimeoutException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class AnswersTest {
  /** So many that a verdict takes long enough for an answer to arrive in the middle of it. */
  private static final int RANKS = 20_000;

  @Test
  void anAnswerThatArrivesAsTheCallerGivesUpDoesNotPassForEveryRanks() {
    for (int attempt = 0; attempt < 100; attempt++) {
      Request request =
          new Request(
              new Content("sum", Results.OWN, Payload.NULL, Content.NO_ROUTE, false, Map.of()),
              Duration.ofSeconds(1),
              new ListenerStatistics("sum"),
              false,
              () -> "");
      Answers answers =
          new Answers(request.offer(0, System.nanoTime()), request, RANKS, MemberNames.RANKS);
      request.markStarted(answers);

      CompletableFuture<Void> expiry =
          CompletableFuture.runAsync(request::expireUnderWay, task -> new Thread(task).start());
      LockSupport.parkNanos(attempt * 20_000L);
      answers.add(0, Answer.returned(Payload.NULL));
      expiry.join();

      assertThatThrownBy(request::results).isInstanceOf(InvocationTimeoutException.class);
    }
  }
}
