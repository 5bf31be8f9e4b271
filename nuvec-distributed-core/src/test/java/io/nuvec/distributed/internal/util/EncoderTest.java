package io.nuvec.distributed.internal.util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.ProtocolException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EncoderTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 65_534, 65_535, 65_536, 200_000})
  void bytesOfAnyLengthKeepIt(int length) throws ProtocolException {
    Decoder in = new Decoder(new Encoder().bytes(new byte[length]).u8(7).toBytes());

    assertThat(in.bytes()).hasSize(length);
    assertThat(in.u8()).isEqualTo(7);
  }

  @Test
  void aNumberThatDoesNotFitItsFieldIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Encoder().u16(65_536))
        .withMessage("a field of a message holds 0 to 65535, not 65536");
    assertThatIllegalArgumentException().isThrownBy(() -> new Encoder().u8(256));
    assertThatIllegalArgumentException().isThrownBy(() -> new Encoder().u8(-1));
  }
}
