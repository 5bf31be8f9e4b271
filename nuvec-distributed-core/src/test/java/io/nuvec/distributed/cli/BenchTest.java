package io.nuvec.distributed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class BenchTest {
  private final StringWriter output = new StringWriter();

  @Test
  void printsARowForEachTypeAndSize() {
    int status = bench("--types bfloat16,int64 --sizes 3,1KiB --time 0 --warm-up 0 --statistics");

    assertThat(status).isZero();
    assertThat(output.toString())
        .contains("# ranks 1", "median", "p99", "algbw", "busbw", "wrong")
        .containsPattern("first calls \\(us\\):( \\d+){10}\\R")
        .containsPattern("all-reduce +2 +bfloat16 .* 0\\R")
        .containsPattern("all-reduce +1024 +int64 .* 0\\R");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --sizes 0              | Write it as 8, 64K
          --sizes 1.5M           | Write it as 8, 64K
          --sizes 9999999999G    | no size from 1 to 1024G
          --sizes 2G --heap      | --heap takes sizes under 2G
          --time NaN             | --time is NaN, but must be 0 to 3600
          --batch 0              | --batch is 0
          --types float8         | BFLOAT16
          --operations gossip    | all-reduce
          --operations send-recv | needs 2 ranks
          --operations weighted --types int8 | floating-point
          """)
  void refusesBadOptions(String options, String message) {
    assertThat(bench(options)).isEqualTo(2);
    assertThat(output.toString().lines().findFirst().orElseThrow()).contains(message);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "REQUIRE_SAME")
  void seesThatAGroupMovedNothing(BenchOperation operation) {
    Group idle =
        (Group)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Group.class},
                (group, method, arguments) ->
                    switch (method.getName()) {
                      case "size" -> 2;
                      // Rank 0's scan is its own elements.
                      case "rank" -> operation == BenchOperation.SCAN ? 1 : 0;
                      case "broadcastBytes" -> new byte[64];
                      case "split" -> group;
                      case "submit" -> CompletableFuture.completedFuture(null);
                      case "allAverageWeighted" -> 2.0;
                      default -> 0;
                    });
    BenchTimer timer = new BenchTimer(idle, 0, 0, 2);

    BenchTimer.Result result =
        timer.measure(new BenchWorkload.Spec(operation, DType.FLOAT32, 64, false, 3, 4));

    assertThat(result.wrong()).isPositive().isEqualTo(timer.wrongHere());
  }

  @Test
  void findsNothingWrongWithAnyOperation() {
    LocalRanks.of(3)
        .run(
            group -> {
              for (BenchOperation operation : BenchOperation.values()) {
                BenchWorkload workload =
                    new BenchWorkload(
                        group, new BenchWorkload.Spec(operation, DType.BFLOAT16, 600, true, 3, 3));
                workload.fill();
                workload.run();
                assertThat(workload.countWrong()).as("%s", operation).isZero();
              }
            });
  }

  @ParameterizedTest
  @EnumSource
  void countsOneWrongElementAndSeesStaleData(DType type) {
    BenchPattern pattern = BenchPattern.ofSum(type, 3, 3);
    TypedBuffer buffer = TypedBuffer.allocate(type, 10_000);
    pattern.fill(buffer, 5000);
    assertThat(pattern.countWrong(buffer, 0, buffer.count(), 5000)).isZero();
    assertThat(pattern.countWrong(buffer, 0, buffer.count(), 5001)).isGreaterThan(3000);

    buffer.setLong(9999, buffer.getLong(9999) == 0 ? 1 : 0);

    assertThat(pattern.countWrong(buffer, 0, buffer.count(), 5000)).isOne();
  }

  private int bench(String options) {
    PrintWriter writer = new PrintWriter(output, true);
    return Main.commandLine()
        .setOut(writer)
        .setErr(writer)
        .execute(("bench " + options).split(" "));
  }
}
