package io.nuvec.distributed.internal.engine;

import static org.assertj.core.api.Assertions.fail;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.HalfFloats;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Every one of the 65,536 values of an operand, against {@link Reference}. */
@ParameterizedClass
@EnumSource(names = {"FLOAT16", "BFLOAT16"})
class HalfPrecisionTest {
  private static final int VALUES = 1 << 16;
  private static final int BYTES = 2 * VALUES;

  /** Zero, the ends of the subnormals and of the normals, one, infinity and NaNs, of both types. */
  private static final int[] EDGES = {
    0, 1, 0x7F, 0x80, 0x3FF, 0x400, 0x3C00, 0x3F80, 0x7BFF, 0x7C00, 0x7C01, 0x7F7F, 0x7F80, 0x7FFF
  };

  private final DType type;
  private final Reducer reducer = new Reducer();

  HalfPrecisionTest(DType type) {
    this.type = type;
  }

  @Test
  void combinesWithEdgeValues() {
    for (int edge : EDGES) {
      checkCombining(value -> edge);
      checkCombining(value -> edge | 0x8000);
    }
  }

  /** Near magnitudes are what ties and cancellation need. */
  @Test
  void combinesWithNearAndRandomValues() {
    Random random = new Random(16);
    for (int round = 0; round < 4; round++) {
      checkCombining(value -> random.nextInt());
      checkCombining(value -> value ^ (random.nextInt() & 0x8FFF));
      checkCombining(value -> value ^ (random.nextInt() & 0x80FF));
    }
    checkCombining(value -> value ^ 0x8000);
  }

  @Test
  void divides() {
    for (int divisor : new int[] {1, 2, 3, 6, 7, 10, 64, 1000, 1023, 1024}) {
      Memory data = table(value -> value);
      reducer.divide(type, data, 0, BYTES, divisor);
      check("/ " + divisor, value -> at(data, value), v -> Reference.divide(type, v, divisor));
    }
  }

  @Test
  void widensSingleValues() {
    HalfFormat format = HalfFormat.of(type);
    check(
        "widened",
        value -> Double.doubleToLongBits(widen(value)),
        value -> Double.doubleToLongBits(format.value(value)));
  }

  @Test
  void roundsSingleValuesOnAndAroundEveryTie() {
    int ulpsOfFloat = type == DType.FLOAT16 ? 1 << 13 : 1 << 16;
    for (int nudge = -1; nudge <= 1; nudge++) {
      int step = nudge;
      IntUnaryOperator nearTie =
          value -> {
            float next = widen((value + 1) % VALUES);
            int tie =
                Float.isFinite(next) && next != 0
                    ? Float.floatToRawIntBits((float) (((double) widen(value) + next) / 2))
                    : Float.floatToRawIntBits(widen(value)) + ulpsOfFloat / 2;
            return tie + step;
          };
      check(
          "tie " + nudge,
          value -> narrow(Float.intBitsToFloat(nearTie.applyAsInt(value))),
          value -> Reference.bits(type, Float.intBitsToFloat(nearTie.applyAsInt(value))));
    }
  }

  private void checkCombining(IntUnaryOperator partnerOf) {
    Memory all = table(value -> value);
    Memory partners = table(partnerOf);
    Memory out = Memory.allocate(BYTES);
    for (ReduceOp op : ReduceOp.values()) {
      long[] expected =
          IntStream.range(0, VALUES)
              .mapToLong(value -> Reference.combine(type, op, value, at(partners, value)))
              .toArray();
      reducer.combine(type, op, all, 0, partners, 0, out, 0, BYTES);
      check(op + " on the left", value -> at(out, value), value -> expected[value]);
      reducer.combine(type, op, partners, 0, all, 0, out, 0, BYTES);
      check(op + " on the right", value -> at(out, value), value -> expected[value]);
      check(
          op + " alone",
          value -> Scalars.combine(type, op, value, at(partners, value)) & 0xFFFF,
          value -> expected[value]);
    }
  }

  private void check(String what, IntToLongFunction actual, IntToLongFunction expected) {
    for (int value = 0; value < VALUES; value++) {
      if (actual.applyAsLong(value) != expected.applyAsLong(value)) {
        fail(
            "%s %04x %s gave %04x, not %04x",
            type, value, what, actual.applyAsLong(value), expected.applyAsLong(value));
      }
    }
  }

  private float widen(int bits) {
    return type == DType.FLOAT16
        ? HalfFloats.fromFloat16((short) bits)
        : HalfFloats.fromBfloat16((short) bits);
  }

  private int narrow(float value) {
    return Short.toUnsignedInt(
        type == DType.FLOAT16 ? HalfFloats.toFloat16(value) : HalfFloats.toBfloat16(value));
  }

  private static Memory table(IntUnaryOperator bitsOf) {
    Memory table = Memory.allocate(BYTES);
    for (int value = 0; value < VALUES; value++) {
      table.setBits(2L * value, 2, bitsOf.applyAsInt(value));
    }
    return table;
  }

  private static long at(Memory table, int value) {
    return table.getBits(2L * value, 2);
  }
}
