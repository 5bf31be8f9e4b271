package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.support.Release;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A released and a current application, each as rank 0, as the caller, and as the one at fault. */
class MixedTemplateIT {
  private static final Duration LIMIT = Duration.ofSeconds(90);

  @Test
  void eachServesTheOther() throws Exception {
    try (Child released = Child.start(Release.java(TemplateProgram.class), Map.of());
        Child current = Child.start(Child.java(TemplateProgram.class), Map.of())) {
      for (List<Child> ranks : List.of(List.of(released, current), List.of(current, released))) {
        start(ranks);
        for (Child caller : ranks) {
          checkAnswers(caller);
          checkFailuresOf(0, caller);
          checkFailuresOf(1, caller);
        }
        checkCallersAtOnce(ranks);
      }
    }
  }

  private static void start(List<Child> ranks) throws Exception {
    String hosts = new PairOfRanks().hosts();
    for (Child rank : ranks) {
      rank.writeLine(
          ("start --nuvec.distributed.rank=%d --nuvec.distributed.ring.hosts=%s"
                  + " --nuvec.distributed.form-timeout=80")
              .formatted(ranks.indexOf(rank), hosts));
    }
    for (Child rank : ranks) {
      assertThat(answerOf(rank)).isEqualTo("size 2");
    }
  }

  private static void checkAnswers(Child caller) throws Exception {
    assertThat(ask(caller, "sum 10")).isEqualTo("[21, 21]");
    assertThat(ask(caller, "scale 3")).isEqualTo("[[0.0, 0.5], [3.0, 0.5]]");
    // Up to 4,096 bytes travel in the offer.
    for (int bytes : new int[] {0, 4096, 4097, 500_000}) {
      assertThat(ask(caller, "length " + bytes)).isEqualTo(List.of(2 * bytes, 2 * bytes) + "");
    }
  }

  /** Each failure replaces the template's links, on which the next invocation must work. */
  private static void checkFailuresOf(int rank, Child caller) throws Exception {
    String threw = "ListenerFailedException of rank " + rank;
    checkFailure(caller, "throw " + rank, threw);
    checkFailure(caller, "throw-without-calls " + rank, threw);
    checkFailure(caller, "stall " + rank, "InvocationTimeoutException");
    checkFailure(caller, "differ " + rank, "CallMismatchException");
  }

  private static void checkFailure(Child caller, String command, String failure) throws Exception {
    assertThat(ask(caller, command)).as(command).startsWith(failure);
    assertThat(ask(caller, "sum 1")).as("after " + command).isEqualTo("[3, 3]");
  }

  private static void checkCallersAtOnce(List<Child> ranks) throws Exception {
    for (int i = 0; i < 100; i++) {
      ranks.get(i % 2).writeLine("sum " + i);
    }
    for (int i = 0; i < 100; i++) {
      assertThat(answerOf(ranks.get(i % 2))).isEqualTo(List.of(2 * i + 1, 2 * i + 1) + "");
    }
  }

  private static String ask(Child process, String command) throws Exception {
    process.writeLine(command);
    return answerOf(process);
  }

  private static String answerOf(Child process) throws InterruptedException {
    return process.awaitLine(TemplateProgram.ANSWER, LIMIT).split(TemplateProgram.ANSWER, 2)[1];
  }
}
