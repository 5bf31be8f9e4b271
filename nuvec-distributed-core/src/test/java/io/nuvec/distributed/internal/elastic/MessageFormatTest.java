package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.util.Decoder;
import java.net.ProtocolException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class MessageFormatTest {
  private static final List<Contact> PEERS = List.of(new Contact(9, "a", new HostPort("h", 258)));
  private static final String PEERS_BYTES = "0100 0900000000000000 010061 010068 0201";

  static List<Arguments> messages() {
    return List.of(
        arguments(new Message.Ping(7, true, PEERS), "00 0700000000000000 01" + PEERS_BYTES),
        arguments(
            new Message.Pong(7, new Seniority(6, 2), List.of(9L)),
            "01 0700000000000000 0600000000000000 0200 0100 0900000000000000"),
        arguments(
            new Message.Apply(7, new Seniority(6, 2)), "02 0700000000000000 0600000000000000 0200"),
        arguments(
            new Message.News(new Generation(7, -1, PEERS)),
            "03 0700000000000000 ffffffffffffffff" + PEERS_BYTES));
  }

  @ParameterizedTest
  @MethodSource("messages")
  void theBytesArePinned(Message message, String hex) throws ProtocolException {
    byte[] bytes = HexFormat.of().parseHex(hex.replace(" ", ""));

    assertThat(MessageFormat.encode(message)).isEqualTo(bytes);
    assertThat(MessageFormat.decode(new Decoder(bytes))).isEqualTo(message);
  }

  @Test
  void aKindFromALaterReleaseIsSkipped() throws ProtocolException {
    assertThat(MessageFormat.decode(new Decoder(new byte[] {99, 1, 2}))).isNull();
  }
}
