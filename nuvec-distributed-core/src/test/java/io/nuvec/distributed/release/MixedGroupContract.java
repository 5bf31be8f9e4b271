package io.nuvec.distributed.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** What a group of released and current ranks must do, on any backend. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class MixedGroupContract {
  final MixedRanks ranks = new MixedRanks();

  /** After a failure, ranks may be stuck or owe answers, so the next test gets new ones. */
  @RegisterExtension
  final TestExecutionExceptionHandler restart =
      (context, failure) -> {
        ranks.close();
        throw failure;
      };

  private final Map<String, String> digestsBySetUp = new HashMap<>();

  @AfterAll
  void stop() {
    ranks.close();
  }

  /** Forms the first generation, and returns what each rank says of it. */
  final List<String> form(String kinds, IntFunction<String> settings) throws Exception {
    ranks.arrange(kinds, settings);
    List<String> answers = init(1);
    for (int rank = 0; rank < kinds.length(); rank++) {
      if (kinds.charAt(rank) == 'C' && kinds.contains("R")) {
        assertThat(answers.get(rank)).contains("wire-version=1");
      }
    }
    return answers;
  }

  /** Every call is right, and sums that round have the same bits in all groups of this set-up. */
  final void checkEveryCall(String setUp, int addresses) throws Exception {
    List<String> answers = ranks.askAll("every-call " + addresses);

    assertThat(answers).allMatch(answer -> answer.startsWith("ok "));
    assertThat(answers).containsOnly(digestsBySetUp.computeIfAbsent(setUp, s -> answers.get(0)));
  }

  /** The others finish the leaver's last call, know that it left, and take it back. */
  final void checkGoodbye(int leaver, int nextGeneration) throws Exception {
    assertThat(ranks.askAll(rank -> rank == leaver ? "sum-and-close 100000" : "sum 100000"))
        .containsOnly("ok");

    assertBlamed(leaver, ranks.askAll(rank -> rank == leaver ? null : "sum 1"));
    assertThat(ranks.askAll(rank -> rank == leaver ? null : "peers"))
        .allMatch(peers -> peers.contains(leaver + " LEFT"));
    formAgain(nextGeneration);
  }

  final void checkKill(int victim, int nextGeneration) throws Exception {
    ranks.killAndRestart(victim);

    assertBlamed(victim, ranks.askAll(rank -> rank == victim ? null : "sum 1"));
    assertThat(ranks.askAll(rank -> rank == victim ? null : "peers"))
        .allMatch(peers -> peers.contains(victim + " FAILED"));
    formAgain(nextGeneration);
  }

  final void checkMismatch(int odd, int nextGeneration) throws Exception {
    assertThat(ranks.askAll(rank -> rank == odd ? "sum 12" : "sum 7"))
        .allSatisfy(
            answer ->
                assertThat(answer).startsWith("CallMismatchException").contains("x 12", "x 7"));
    formAgain(nextGeneration);
  }

  final void formAgain(int generation) throws Exception {
    init(generation);
    assertThat(ranks.askAll("sum 1")).containsOnly("ok");
  }

  private List<String> init(int generation) throws Exception {
    List<String> answers = ranks.askAll("init");
    assertThat(answers).allMatch(answer -> answer.startsWith("generation " + generation + " UP"));
    return answers;
  }

  private static void assertBlamed(int rank, List<String> answers) {
    assertThat(answers)
        .allMatch(answer -> answer.startsWith("PeerFailedException of rank " + rank + ":"));
  }
}
