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

  private static final Generation.Id KNOWN = new Generation.Id(7, -1);
  private static final String KNOWN_BYTES = "0700000000000000 ffffffffffffffff";
  private static final Lineage LINEAGE = new Lineage(5, 3);
  private static final String LINEAGE_BYTES = "0500000000000000 0300000000000000";
  private static final Seniority SENIORITY = new Seniority(LINEAGE, 6, 2);
  private static final String SENIORITY_BYTES = LINEAGE_BYTES + "0600000000000000 0200";

  static List<Arguments> messages() {
    return List.of(
        arguments(new Message.Ping(KNOWN, true, PEERS), "00" + KNOWN_BYTES + "01" + PEERS_BYTES),
        arguments(
            new Message.Pong(KNOWN, SENIORITY, 4, "a", List.of(9L)),
            "01" + KNOWN_BYTES + SENIORITY_BYTES + "0400 010061 0100 0900000000000000"),
        arguments(new Message.Apply(KNOWN, SENIORITY), "02" + KNOWN_BYTES + SENIORITY_BYTES),
        arguments(
            new Message.News(new Generation(7, -1, PEERS, LINEAGE)),
            "03" + KNOWN_BYTES + PEERS_BYTES + LINEAGE_BYTES),
        arguments(new Message.LargePacketsLost(KNOWN), "04" + KNOWN_BYTES),
        arguments(new Message.Closing(KNOWN), "05" + KNOWN_BYTES));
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
