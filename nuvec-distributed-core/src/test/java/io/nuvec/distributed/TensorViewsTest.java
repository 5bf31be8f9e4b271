package io.nuvec.distributed;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nuvec.distributed.support.Samples;
import io.nuvec.distributed.testing.LocalRanks;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/**
 * Typed NIO buffers as a call's data. CI runs these on JDK 25 too, which reaches them another way.
 */
class TensorViewsTest {
  private static final int COUNT = 20_001;

  private static final List<IntFunction<ByteBuffer>> BYTES =
      List.of(
          size -> ByteBuffer.allocate(size).order(LITTLE_ENDIAN),
          size -> ByteBuffer.allocateDirect(size).order(LITTLE_ENDIAN),
          size -> ByteBuffer.allocateDirect(size + 1).position(1).slice().order(LITTLE_ENDIAN));

  /** Each leaves out the first three elements. */
  private static final List<Function<ByteBuffer, TypedBuffer>> VIEWS =
      List.of(
          bytes -> TypedBuffer.wrap(bytes.asFloatBuffer().position(3)),
          bytes -> TypedBuffer.wrap(bytes.asDoubleBuffer().position(3)),
          bytes -> TypedBuffer.wrap(bytes.asIntBuffer().position(3)),
          bytes -> TypedBuffer.wrap(bytes.asLongBuffer().position(3)),
          bytes -> TypedBuffer.wrap(bytes.asShortBuffer().position(3), DType.BFLOAT16));

  @Test
  void everyViewOfBytesIsSummedInPlace() {
    LocalRanks.of(2)
        .run(
            group -> {
              for (IntFunction<ByteBuffer> allocation : BYTES) {
                for (Function<ByteBuffer, TypedBuffer> view : VIEWS) {
                  ByteBuffer bytes = allocation.apply(Long.BYTES * COUNT);
                  TypedBuffer data = view.apply(bytes);
                  DType type = data.dtype();
                  for (int i = 0; i < data.count(); i++) {
                    data.setLong(i, Samples.value(type, group.rank(), i));
                  }
                  TypedBuffer fixed = view.apply(bytes.asReadOnlyBuffer().order(LITTLE_ENDIAN));
                  TypedBuffer copy = view.apply(allocation.apply(Long.BYTES * COUNT));
                  group.allReduce(fixed, copy, ReduceOp.MAX);
                  group.allSum(data);

                  Samples.assertHolds(copy, i -> Samples.reduced(type, ReduceOp.MAX, 2, i));
                  Samples.assertHolds(
                      TypedBuffer.wrap(bytes.position(3 * type.byteSize()), type),
                      i -> Samples.reduced(type, ReduceOp.SUM, 2, i));
                  assertThatIllegalArgumentException()
                      .isThrownBy(() -> group.allSum(fixed))
                      .withMessageContaining("read-only");
                }
              }
            });
  }

  @Test
  void aBufferOfAnArrayIsSeenFromPositionToLimit() {
    float[] values = {0, 1, 2, 3, 4, 5};
    FloatBuffer middle = FloatBuffer.wrap(values).position(1).slice().position(1).limit(3);

    TypedBuffer.wrap(middle).copyFrom(TypedBuffer.of(new float[] {20, 30}));

    assertThat(values).containsExactly(0, 1, 20, 30, 4, 5);
    assertThat(List.of(middle.position(), middle.limit())).containsExactly(1, 3);
    assertThat(TypedBuffer.wrap(middle.asReadOnlyBuffer()).getDouble(1)).isEqualTo(30);
    assertThat(TypedBuffer.wrap(BYTES.get(1).apply(0).asFloatBuffer()).count()).isZero();
  }

  @Test
  void twoViewsOfTheSameWeightsAreNotSummedTwice() {
    FloatBuffer weights = BYTES.get(1).apply(64).asFloatBuffer();
    List<TypedBuffer> tied =
        List.of(TypedBuffer.wrap(weights), TypedBuffer.wrap(weights.slice(5, 4)));

    LocalRanks.of(1)
        .run(
            group ->
                assertThatIllegalArgumentException()
                    .isThrownBy(() -> group.allSumFused(tied))
                    .withMessageContaining("buffers 0 and 1 overlap"));
  }

  @Test
  void whatWouldBeMisreadIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TypedBuffer.wrap(ByteBuffer.allocateDirect(8).asFloatBuffer()))
        .withMessageContaining("order(ByteOrder.LITTLE_ENDIAN) on the ByteBuffer");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TypedBuffer.wrap(BYTES.get(0).apply(8).asShortBuffer(), DType.FLOAT32))
        .withMessageContaining("BFLOAT16");
  }
}
