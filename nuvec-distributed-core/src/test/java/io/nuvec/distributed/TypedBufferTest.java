package io.nuvec.distributed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Samples;
import io.nuvec.distributed.support.Samples.Storage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TypedBufferTest {
  @Test
  void isAViewOfItsArray() {
    float[] values = {1, 2, 3, 4};
    TypedBuffer middle = TypedBuffer.of(values).slice(1, 2);
    middle.setDouble(1, 30);
    values[1] = 20;
    assertThat(values).containsExactly(1, 20, 30, 4);
    assertThat(middle.getDouble(0)).isEqualTo(20);
    assertThat(middle).hasToString("float32 x 2");
  }

  @Test
  void wrapsFromPositionToLimitAndMovesNeither() {
    ByteBuffer bytes = ByteBuffer.allocateDirect(16).order(ByteOrder.LITTLE_ENDIAN);
    TypedBuffer ints = TypedBuffer.wrap(bytes.position(3).limit(11), DType.INT32);
    ints.setLong(1, -7);
    assertThat(ints.count()).isEqualTo(2);
    assertThat(bytes.getInt(7)).isEqualTo(-7);
    assertThat(List.of(bytes.position(), bytes.limit())).containsExactly(3, 11);
  }

  @Test
  void refusesWhatItWouldMisread() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TypedBuffer.wrap(ByteBuffer.allocate(8), DType.FLOAT32))
        .withMessageContaining("order(ByteOrder.LITTLE_ENDIAN)");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TypedBuffer.of(new float[3], DType.COMPLEX64))
        .withMessageContaining("12 bytes");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TypedBuffer.of(new short[2], DType.FLOAT32))
        .withMessageContaining("BFLOAT16");
    assertThatIllegalArgumentException().isThrownBy(() -> TypedBuffer.allocate(DType.INT8, -1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TypedBuffer.allocate(DType.INT64, Long.MAX_VALUE));
    assertThatIllegalArgumentException().isThrownBy(() -> TypedBuffer.of(new int[4]).slice(3, 2));
    assertThatThrownBy(() -> TypedBuffer.of(new int[4]).slice(0, 2).getLong(2))
        .isInstanceOf(IndexOutOfBoundsException.class);
  }

  @ParameterizedTest
  @CsvSource({
    "BOOL, 7, 1",
    "INT8, 200, -56",
    "UINT8, -1, 255",
    "INT16, -2.9, -2",
    "UINT16, 65535, 65535",
    "UINT32, 4294967295, 4294967295",
    "UINT64, 1.8e19, 1.8e19",
    "FLOAT16, 65519.99, 65504",
    "FLOAT16, 65520, Infinity",
    "FLOAT16, 2049, 2048",
    // Just past a tie, by less than a float can hold: rounding twice would give 2048 and 256.
    "FLOAT16, 2049.0000001, 2050",
    "BFLOAT16, 257.00000001, 258",
    "BFLOAT16, NaN, NaN",
    "COMPLEX64, -1.5, -1.5",
  })
  void convertsNumbers(DType type, double set, Double expected) {
    TypedBuffer buffer = TypedBuffer.allocate(type, 1);
    buffer.setDouble(0, set);
    assertThat(Double.valueOf(buffer.getDouble(0))).isEqualTo(expected);
  }

  @ParameterizedTest
  @EnumSource
  void copiesBetweenAllStoragesAndToOtherTypes(DType type) {
    for (Storage from : Storage.values()) {
      TypedBuffer source = from.of(type, 77, i -> Samples.value(type, 0, i));
      for (Storage to : Storage.values()) {
        for (DType targetType : List.of(type, DType.FLOAT16, DType.INT64)) {
          TypedBuffer target = to.allocate(targetType, 77);
          source.copyTo(target);
          Samples.assertHolds(target, i -> Samples.value(type, 0, i));
        }
      }
    }
  }

  @Test
  void refusesACopyThatWouldLoseElements() {
    int[] values = new int[8];
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TypedBuffer.of(values).copyFrom(TypedBuffer.of(new int[9])));
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> TypedBuffer.of(values).slice(0, 4).copyTo(TypedBuffer.of(values).slice(2, 4)));
  }

  @Test
  void saysHowToGetMoreDirectMemory() throws Exception {
    List<String> command = Child.java(Greedy.class);
    command.add(1, "-XX:MaxDirectMemorySize=1m");
    try (Child child = Child.start(command, Map.of())) {
      assertThat(child.awaitExit(Duration.ofSeconds(30))).isEqualTo(1);
      assertThat(child.output()).contains("float32 x 1000000", "-XX:MaxDirectMemorySize");
    }
  }

  static final class Greedy {
    public static void main(String[] args) {
      System.out.println(TypedBuffer.allocate(DType.FLOAT32, 1_000_000));
    }
  }
}
