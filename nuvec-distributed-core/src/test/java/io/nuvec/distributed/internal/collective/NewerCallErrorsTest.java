package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.support.Trial.assertBlames;
import static io.nuvec.distributed.support.Trial.assertSums;
import static io.nuvec.distributed.support.Trial.awaitDown;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.support.CheckedCall;
import io.nuvec.distributed.support.CheckedCall.Kind;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Bad arguments, and ranks that disagree, in the calls that MLX lacks. */
class NewerCallErrorsTest {
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void badArgumentsAreRefusedBeforeTheCallBegins() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    Group group = groups.get(0);
    TypedBuffer four = ints(4);
    TypedBuffer fixed = TypedBuffer.wrap(ByteBuffer.allocate(4).asReadOnlyBuffer(), DType.INT8);
    TypedBuffer floats = TypedBuffer.of(new float[4]);
    long[] halves = {2, 2};
    refuses(() -> group.reduce(four, ints(3), ReduceOp.SUM, 0), "out must have the type of in");
    refuses(() -> group.reduce(four, four, null, 0), "op is null");
    refuses(() -> group.reduce(four, four, ReduceOp.SUM, 2), "root is 2");
    refuses(() -> group.reduce(fixed, fixed, ReduceOp.SUM, 0), "out is read-only");
    refuses(() -> group.reduce(four.slice(0, 2), four.slice(1, 2), ReduceOp.SUM, 0), "overlap");
    refuses(() -> group.gather(four, ints(4), 0), "2 times its count, 8");
    refuses(() -> group.gather(four.slice(2, 2), four, 0), "overlap");
    refuses(() -> group.gather(four, null, 0), "out is null");
    refuses(() -> group.scatter(four, fixed, 1), "out is read-only");
    refuses(() -> group.scatter(floats, ints(2), 0), "in must have the type of out");
    refuses(() -> group.scatter(four, ints(2), -1), "root is -1");
    refuses(() -> group.allToAll(ints(3), ints(3)), "2 ranks cannot share equally");
    refuses(() -> group.allToAll(four, four), "overlap");
    refuses(() -> group.allToAll(four, halves, floats, halves), "must have one type");
    refuses(() -> group.allToAll(four, null, ints(4), halves), "sendCounts is null");
    refuses(() -> group.allToAll(four, new long[] {4}, ints(4), halves), "has length 1");
    refuses(() -> group.allToAll(four, halves, ints(5), halves), "receiveCounts add up to 4");
    refuses(() -> group.allToAll(four, new long[] {1, 3}, ints(4), halves), "sendCounts[0] is 1");
    refuses(() -> group.allGather(four, ints(3), new long[] {-1, 4}), "counts[0] is -1");
    refuses(() -> group.allGather(four, four, new long[] {4, Long.MAX_VALUE}), "counts[1] is 9");
    refuses(() -> group.allGather(ints(1), four, halves), "counts[0], is 2");
    refuses(() -> group.allGather(four.slice(1, 2), four, halves), "overlap");
    refuses(() -> group.sumScatter(four, ints(1), halves), "counts[0], is 2");
    refuses(() -> group.sumScatter(four, ints(2), new long[] {2, 1}), "counts add up to 3");
    refuses(() -> group.sumScatter(four, four.slice(2, 2), halves), "overlap");
    refuses(() -> group.scan(four, null), "op is null");
    refuses(() -> group.exclusiveScan(fixed, ReduceOp.SUM), "data is read-only");
    refuses(() -> group.broadcastBytes(null, 0), "bytes is null");
    refuses(() -> group.broadcastBytes(null, 2), "root is 2");
    refuses(() -> group.allCombine(four, null), "combiner is null");
    refuses(() -> group.allCombine(fixed, (lower, higher) -> {}), "data is read-only");
    refuses(() -> group.allAverageWeighted(List.of(four), 1), "needs a floating-point type");
    refuses(() -> group.allAverageWeighted(List.of(floats, floats), 1), "overlap");
    for (double weight : new double[] {-1, Double.NaN, Double.POSITIVE_INFINITY}) {
      refuses(() -> group.allAverageWeighted(List.of(floats), weight), "weight is " + weight);
    }
    refuses(() -> group.requireSame(Arrays.asList(four, null)), "one of the buffers is null");
    assertThat(Communicator.behind(group).recentCalls()).isEmpty();
    assertSums(groups);
  }

  @ParameterizedTest
  @EnumSource(
      names = {
        "REDUCE",
        "GATHER",
        "SCATTER",
        "ALL_TO_ALL",
        "ALL_COMBINE",
        "SCAN",
        "EXCLUSIVE_SCAN"
      })
  void aRankWithAnotherCountFailsItsCallAndTheGroup(Kind kind) {
    for (Rings rings : List.of(Rings.tcp(), Rings.tcp().neighboursOnly())) {
      List<Group> groups = trial.form(rings, 4);
      List<Throwable> thrown =
          Ranks.thrown(groups, group -> CheckedCall.of(kind, group.rank() == 2 ? 8 : 4).run(group));
      assertThat(thrown.get(2)).isInstanceOf(CallMismatchException.class);
      assertAllDown(groups, "call 1 differs between ranks");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void bothRanksOfAPairThatDisagreesThrowWithTheirOutputUntouched(boolean relayed) {
    List<Group> groups = trial.form(relayed ? Rings.tcp().neighboursOnly() : Rings.tcp(), 5);
    int[] received = {-1, -1, -1, -1};
    List<Throwable> thrown =
        Ranks.thrown(
            groups,
            group -> {
              long[] ones = {1, 1, 1, 1, 1};
              if (group.rank() == 3) {
                group.allToAll(ints(5), ones, TypedBuffer.of(received), new long[] {1, 0, 1, 1, 1});
              } else {
                group.allToAll(ints(5), ones, ints(5), ones);
              }
            });
    assertThat(List.of(thrown.get(1), thrown.get(3)))
        .hasOnlyElementsOfType(CallMismatchException.class);
    assertAllDown(groups, "sendCounts[3] is 1 on rank 1, but receiveCounts[1] is 0 on rank 3");
    assertThat(received).containsOnly(-1);
  }

  @Test
  void countsOfAGatherThatDifferInAnEmptyPartFailEveryRank() {
    List<Throwable> thrown =
        Ranks.thrown(
            trial.form(Rings.tcp().neighboursOnly(), 5),
            group -> {
              long[] counts = {0, 0, group.rank() == 2 ? 1 : 0, 0, 0};
              counts[0] = 2 - counts[2];
              group.allGather(ints((int) counts[group.rank()]), ints(2), counts);
            });
    assertThat(thrown)
        .allSatisfy(
            one ->
                assertThat(one)
                    .isInstanceOf(CallMismatchException.class)
                    .hasMessageContainingAll("part 0 of allGather", "int32 x 1 on rank 2"));
  }

  @Test
  void countsOfASumScatterThatDifferAreNamed() {
    List<Group> groups = trial.form(Rings.tcp(), 3);

    List<Throwable> thrown =
        Ranks.thrown(
            groups,
            group -> {
              long[] counts = group.rank() == 2 ? new long[] {1, 2, 0} : new long[] {2, 1, 0};
              group.sumScatter(ints(3), ints((int) counts[group.rank()]), counts);
            });

    assertThat(thrown).hasOnlyElementsOfType(CallMismatchException.class);
    assertAllDown(groups, "part 0 of sumScatter");
  }

  @Test
  void requireSameNamesTheBufferAndTheOddRanksAndLeavesTheGroupUp() {
    List<Group> groups = trial.form(Rings.tcp(), 3);
    List<Throwable> thrown =
        Ranks.thrown(
            groups,
            group -> {
              float[] weights = new float[20_000];
              weights[19_999] = group.rank() == 0 ? -0f : 0f;
              List<TypedBuffer> buffers = new ArrayList<>(Collections.nCopies(2500, ints(1)));
              buffers.add(TypedBuffer.of(weights));
              group.requireSame(buffers);
            });
    assertThat(thrown)
        .allSatisfy(
            one ->
                assertThat(one)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessage(
                        "buffer 2500 (float32 x 20000) is not the same on all ranks: rank 0 has"
                            + " other bits than ranks 1, 2"));
    assertSums(groups);
  }

  @Test
  void aCombinersExceptionIsThrownAsItIsOnItsRankAndFailsTheGroup() {
    for (RuntimeException bug :
        List.of(new ArithmeticException("a bug"), new DistributedException("a bug"))) {
      List<Group> groups = trial.form(Rings.tcp(), 3);

      List<Throwable> thrown =
          Ranks.thrown(
              groups,
              all ->
                  all.allCombine(
                      ints(1),
                      (lower, higher) -> {
                        throw bug;
                      }));

      assertThat(thrown.get(0)).isSameAs(bug);
      assertThat(thrown.subList(1, 3)).allSatisfy(other -> assertBlames(other, 0, "a bug"));
      assertBlames(awaitDown(groups.get(0)), 0, "a bug");
    }
  }

  @Test
  void aBufferThatOnlyTheRootUsesMayBeNullElsewhere() {
    Ranks.each(
        trial.form(Rings.tcp(), 3),
        group -> {
          boolean root = group.rank() == 1;
          int[] mine = {group.rank() + 1};
          int[] all = new int[3];
          int[] sum = new int[1];
          group.gather(TypedBuffer.of(mine), root ? TypedBuffer.of(all) : null, 1);
          group.reduce(TypedBuffer.of(mine), root ? TypedBuffer.of(sum) : null, ReduceOp.SUM, 1);
          group.scatter(root ? TypedBuffer.of(new int[] {7, 8, 9}) : null, TypedBuffer.of(mine), 1);

          assertThat(mine).containsExactly(7 + group.rank());
          if (root) {
            assertThat(all).containsExactly(1, 2, 3);
            assertThat(sum).containsExactly(6);
          }
        });
  }

  @Test
  void viewsOfOneAddressOverlapAsOneBufferDoes() {
    Ranks.each(
        trial.form(Rings.tcp(), 2),
        group -> {
          ByteBuffer bytes = ByteBuffer.allocateDirect(1 << 18).put(0, (byte) 1);
          TypedBuffer weights = TypedBuffer.wrap(bytes, DType.INT8);
          TypedBuffer tied = TypedBuffer.wrap(bytes.duplicate(), DType.INT8);

          refuses(() -> group.allSumFused(List.of(weights, tied)), "buffers 0 and 1 overlap");
          refuses(
              () -> group.allReduce(weights.slice(0, 8), tied.slice(1, 8), ReduceOp.SUM),
              "overlap");
          refuses(() -> group.allToAll(weights, tied), "overlap");
          group.allReduce(weights, tied, ReduceOp.SUM);
          assertThat(bytes.get(0)).isEqualTo((byte) 2);
        });
  }

  @Test
  void theLeastFloat16SurvivesAWeightedAverage() {
    Ranks.each(
        trial.form(Rings.tcp(), 4),
        group -> {
          short[] bits = {1, 3};
          group.allAverageWeighted(List.of(TypedBuffer.of(bits, DType.FLOAT16)), 10);
          assertThat(bits).containsExactly(1, 3);
        });
  }

  @Test
  void aCheckedExceptionFromACombinerIsNamed() {
    List<Throwable> thrown =
        Ranks.thrown(
            trial.form(Rings.tcp(), 2),
            group ->
                group.allCombine(
                    ints(1), (lower, higher) -> throwUndeclared(new IOException("no model"))));

    assertThat(thrown)
        .allSatisfy(one -> assertThat(one).hasMessageContaining("IOException: no model"));
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> void throwUndeclared(Throwable checked) throws T {
    throw (T) checked;
  }

  @Test
  void weightsThatAreAllZeroGiveZeros() {
    Ranks.each(
        trial.form(Rings.tcp(), 2),
        group -> {
          double[] values = {Double.NaN, 7};
          assertThat(group.allAverageWeighted(List.of(TypedBuffer.of(values)), 0)).isZero();
          assertThat(values).containsExactly(0, 0);
        });
  }

  private static void assertAllDown(List<Group> groups, String text) {
    for (Group group : groups) {
      assertThat(awaitDown(group))
          .isInstanceOf(CallMismatchException.class)
          .hasMessageContaining(text);
    }
  }

  private static void refuses(Runnable call, String text) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(text);
  }

  private static TypedBuffer ints(int count) {
    return TypedBuffer.of(new int[count]);
  }
}
