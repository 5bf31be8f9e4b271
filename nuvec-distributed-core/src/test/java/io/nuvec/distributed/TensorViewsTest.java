package io.nuvec.distributed;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Samples;
import io.nuvec.distributed.testing.LocalRanks;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void twoViewsOfTheSameWeightsAreNotSummedTwice(int kind) {
    ByteBuffer bytes = BYTES.get(kind).apply(64);
    TypedBuffer weights = TypedBuffer.wrap(bytes.asFloatBuffer());
    TypedBuffer another = TypedBuffer.wrap(BYTES.get(kind).apply(64).asFloatBuffer());
    TypedBuffer fixed = TypedBuffer.wrap(bytes.asFloatBuffer().asReadOnlyBuffer());

    try (Group group = Distributed.single()) {
      group.allSumFused(List.of(weights, another));
      for (int from : new int[] {0, 5}) {
        TypedBuffer tied = TypedBuffer.wrap(bytes.asFloatBuffer().position(from));
        assertThatIllegalArgumentException()
            .isThrownBy(() -> group.allSumFused(List.of(weights, another, tied)))
            .withMessageContaining("buffers 0 and 2 overlap");
      }
      assertThatIllegalArgumentException()
          .isThrownBy(() -> group.allToAll(fixed, weights))
          .withMessageContaining("overlap");
    }
    assertThat(bytes).isEqualTo(ByteBuffer.allocate(64));
  }

  @Test
  void aDirectViewKeepsItsMemory() {
    ByteBuffer bytes = BYTES.get(1).apply(64);
    WeakReference<ByteBuffer> owner = new WeakReference<>(bytes);
    TypedBuffer view = TypedBuffer.wrap(bytes.asFloatBuffer().put(1, 7));
    bytes = null;

    System.gc();

    assertThat(owner.get()).isNotNull();
    assertThat(view.getDouble(1)).isEqualTo(7);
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
