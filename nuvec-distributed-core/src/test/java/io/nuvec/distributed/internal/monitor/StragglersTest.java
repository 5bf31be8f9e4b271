package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.monitor.CallClock.Reading;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rule, on simulated ranks whose clocks and heartbeats have nothing in common. */
class StragglersTest {
  private static final long MS = 1_000_000;
  private static final long BEAT = 500 * MS;

  private final Random random = new Random(1);

  @ParameterizedTest
  @CsvSource({"2, 0, 0.05", "8, 0, 3", "8, 0, 400", "8, 0, 2000", "8, 100, 30", "64, 5, 1"})
  void aRankThatIsTwentyMillisecondsLateIsNamed(int size, double workMs, double callMs) {
    for (int trial = 0; trial < 20; trial++) {
      int late = trial % size;
      Run run = new Run(size, callMs, (rank, call) -> jitter(workMs) + (rank == late ? 20 : 0));
      assertThat(run.verdicts.subList(10, 20)).containsOnly(OptionalInt.of(late));
    }
  }

  @ParameterizedTest
  @CsvSource({"2, 0, 0.5", "8, 0, 3", "8, 0, 400", "2, 300, 1", "8, 300, 100"})
  void evenRanksAreNeverNamed(int size, double workMs, double callMs) {
    for (int trial = 0; trial < 100; trial++) {
      assertThat(new Run(size, callMs, (rank, call) -> jitter(workMs)).verdicts)
          .containsOnly(OptionalInt.empty());
    }
  }

  @Test
  void pausesOfAllAndOnePauseOfOneNameNobody() {
    for (int trial = 0; trial < 100; trial++) {
      assertThat(new Run(2, 1, (rank, call) -> call % 700 == 0 ? 900 : 0).verdicts)
          .containsOnly(OptionalInt.empty());
      assertThat(new Run(2, 1, (rank, call) -> call == 3000 && rank == 1 ? 300 : 0).verdicts)
          .containsOnly(OptionalInt.empty());
    }
  }

  @Test
  void ofTwoThatAreAsLateNeitherStandsOut() {
    assertThat(new Run(8, 1, (rank, call) -> rank < 2 ? jitter(20) : 0).verdicts)
        .containsOnly(OptionalInt.empty());
  }

  @Test
  void aRankIsClearedOnceItCatchesUpOrTheCallsStop() {
    Run caughtUp = new Run(4, 1, (rank, call) -> rank == 1 && call < 200 ? 20 : 0);
    assertThat(caughtUp.verdicts).contains(OptionalInt.of(1)).endsWith(OptionalInt.empty());

    Run stopped = new Run(4, 1, (rank, call) -> rank == 1 ? 20 : 0);
    assertThat(stopped.rule.find(stopped.now)).hasValue(1);
    assertThat(stopped.rule.find(stopped.now + 15_000 * MS)).isEmpty();
  }

  private double jitter(double millis) {
    return millis * random.nextDouble(0.98, 1.02);
  }

  private interface Work {
    double millisBefore(int rank, long call);
  }

  /** Rank 0's verdict after each of its first 20 reports. */
  private final class Run {
    final List<OptionalInt> verdicts = new ArrayList<>();
    final Stragglers rule;
    long now;

    Run(int size, double callMs, Work work) {
      rule = new Stragglers(0, size);
      long[] clocks = random.longs(size, -MS * MS * MS, MS * MS * MS).toArray();
      clocks[0] = 0;
      long[] nextBeat = random.longs(size, 0, BEAT).toArray();
      long[] inside = new long[size];
      long[] away = new long[size];
      for (long call = 1; verdicts.size() < 20; call++) {
        long number = call;
        Arrays.setAll(away, rank -> (long) (work.millisBefore(rank, number) * MS));
        long end = now + Arrays.stream(away).max().orElseThrow() + (long) (jitter(callMs) * MS);
        for (int rank = size - 1; rank >= 0; rank--) {
          if (nextBeat[rank] < end) {
            nextBeat[rank] += (end - nextBeat[rank]) / BEAT * BEAT + BEAT;
            rule.add(rank, new Reading(call - 1, clocks[rank] + now, inside[rank]));
            if (rank == 0) {
              verdicts.add(rule.find(now));
            }
          }
          inside[rank] += end - now - away[rank];
        }
        now = end;
      }
    }
  }
}
