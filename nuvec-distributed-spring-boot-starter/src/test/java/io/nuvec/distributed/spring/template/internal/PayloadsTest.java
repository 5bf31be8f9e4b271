package io.nuvec.distributed.spring.template.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.Child;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.ParameterizedTypeReference;
import tools.jackson.databind.json.JsonMapper;

class PayloadsTest {
  private final Payloads payloads = new Payloads(JsonMapper.shared(), 1 << 20);

  static Stream<Arguments> arrays() {
    return Stream.of(
        Arguments.of(new float[] {0.1f, Float.NaN, -0f}, 12),
        Arguments.of(new float[0], 0),
        Arguments.of(new double[] {0.1, Double.MIN_VALUE}, 16),
        Arguments.of(new long[] {Long.MIN_VALUE, 1}, 16),
        Arguments.of(new int[] {-1, 2}, 8),
        Arguments.of(new short[] {-1, 2}, 4),
        Arguments.of(new char[] {'é', '\uD800'}, 4),
        Arguments.of(new boolean[] {true, false}, 2),
        Arguments.of(new byte[] {-1, 2}, 2));
  }

  @ParameterizedTest
  @MethodSource("arrays")
  void anArrayOfPrimitivesTravelsAsItsBytes(Object array, int bytes) {
    Payload sent = send(array);

    assertThat(sent.bytes()).hasSize(bytes);
    assertThat(payloads.read(sent, array.getClass(), "request"))
        .isEqualTo(array)
        .isNotSameAs(array);
  }

  @Test
  void aSingleDigitIsReadAfterManyShortValues() throws InterruptedException {
    List<String> command = Child.java(ShortValues.class);
    command.replaceAll(option -> option.startsWith("-XX:TieredStopAtLevel") ? "-Xbatch" : option);

    try (Child child = Child.start(command, Map.of())) {
      assertThat(child.awaitExit(Duration.ofSeconds(50))).as(child.output()).isZero();
      assertThat(child.output()).endsWith("read 1");
    }
  }

  /** In a JVM of its own, whose optimizing compiler has seen no other JSON. */
  static final class ShortValues {
    public static void main(String[] arguments) {
      Payloads payloads = new Payloads(JsonMapper.shared(), 1 << 20);
      Payload twoDigits = payloads.write(76, "request");
      for (int i = 0; i < 100_000; i++) {
        payloads.read(twoDigits, int.class, "request");
      }
      System.out.println(
          "read " + payloads.read(payloads.write(1, "request"), int.class, "request"));
    }
  }

  @Test
  void anotherTypeGetsWhatItWouldFromJson() {
    Payload sent = send(new float[] {0.1f, 2});
    Type floats = new ParameterizedTypeReference<List<Float>>() {}.getType();

    assertThat(payloads.read(sent, floats, "request")).isEqualTo(List.of(0.1f, 2f));
    assertThat(payloads.read(sent, double[].class, "request")).isEqualTo(new double[] {0.1, 2});
    assertThat(payloads.read(sent, Object.class, "request")).isEqualTo(List.of(0.1, 2.0));
    assertThat(payloads.read(send(List.of(1, 2)), int[].class, "request"))
        .isEqualTo(new int[] {1, 2});
  }

  /** Each holds 49 and 50, whose bytes are also the JSON text 12. */
  static Stream<Arguments> sequences() {
    return Stream.of(
            new byte[] {49, 50},
            new short[] {49, 50},
            new int[] {49, 50},
            new long[] {49, 50},
            new Byte[] {49, 50},
            List.of(49, 50),
            TypedBuffer.of(new byte[] {49, 50}),
            TypedBuffer.of(new int[] {49, 50}))
        .map(one -> Arguments.of(one));
  }

  @ParameterizedTest
  @MethodSource("sequences")
  void aSequenceIsConvertedElementByElement(Object sequence) {
    Payload sent = send(sequence);

    assertThat(payloads.read(sent, Object.class, "request")).isEqualTo(List.of(49, 50));
    assertThat(payloads.read(sent, List.class, "request")).isEqualTo(List.of(49, 50));
    assertThat(payloads.read(sent, byte[].class, "request")).isEqualTo(new byte[] {49, 50});
    assertThat(payloads.read(sent, int[].class, "request")).isEqualTo(new int[] {49, 50});
    assertThat(payloads.read(sent, float[].class, "request")).isEqualTo(new float[] {49, 50});
    for (Class<?> single : List.of(int.class, String.class)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> payloads.read(sent, single, "request"))
          .withMessageContaining("cannot be read as " + single.getName());
    }
  }

  @Test
  void charsFlagsAndEmptyArraysKeepTheirElements() {
    Payload chars = send(new char[] {'1', '2'});

    assertThat(payloads.read(chars, List.class, "request")).isEqualTo(List.of("1", "2"));
    assertThat(payloads.read(chars, Character[].class, "request"))
        .isEqualTo(new Character[] {'1', '2'});
    assertThat(payloads.read(chars, String.class, "request")).isEqualTo("12");
    assertThat(payloads.read(send(new boolean[] {true}), List.class, "request"))
        .isEqualTo(List.of(true));
    assertThat(payloads.read(send(new byte[0]), List.class, "request")).isEqualTo(List.of());
  }

  @Test
  void onlyBytesAndNullAreReadAsTheirBytes() {
    TypedBuffer unsigned = TypedBuffer.allocate(DType.UINT8, 1);
    unsigned.setLong(0, 255);

    assertThat(payloads.read(send(unsigned), byte[].class, "request")).isEqualTo(new byte[] {-1});
    assertThat(payloads.read(send(null), byte[].class, "request")).isEqualTo(new byte[0]);
    for (Object other :
        List.of(12, Map.of("a", 1), new int[] {1000}, TypedBuffer.allocate(DType.FLOAT16, 1))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> payloads.read(send(other), byte[].class, "request"))
          .withMessageContaining("cannot be read as byte[]");
    }
  }

  @ParameterizedTest
  @EnumSource(DType.class)
  void aBufferKeepsItsTypeAndIsCopied(DType type) {
    TypedBuffer buffer = TypedBuffer.allocate(type, 3);
    buffer.setLong(2, 1);
    Payload sent = send(buffer);
    buffer.setLong(2, 0);

    TypedBuffer read = (TypedBuffer) payloads.read(sent, TypedBuffer.class, "request");

    assertThat(read).hasToString(buffer.toString());
    assertThat(read.getLong(2)).isOne();
  }

  @Test
  void whatDoesNotConvertIsNamed() {
    Payload halves = send(TypedBuffer.allocate(DType.FLOAT16, 2));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> payloads.read(halves, float[].class, "request"))
        .withMessageContainingAll("float16 x 2", "Declare a TypedBuffer");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> payloads.read(send("text"), TypedBuffer.class, "request"))
        .withMessageContaining("cannot be read as a TypedBuffer");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> send(TypedBuffer.of(new float[1 << 19])))
        .withMessageContaining("2097152 bytes");
  }

  private Payload send(Object value) {
    return payloads.writeToSend(value, "request");
  }
}
