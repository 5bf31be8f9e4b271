package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The verbs messages as docs/internals/jaccl.md gives them. */
class MessageBytesTest {
  @ParameterizedTest
  @CsvSource({
    "true, 35, 0000000003000000887766554433221105000000000000000700000000000000010203",
    "false, 4096, 8365ecd603000000887766554433221105000000000000000700000000000000010203"
  })
  void aMessage(boolean reliable, int length, String start) {
    SlotLayout layout = new SlotLayout(4096, 1);
    ByteBuffer slots = ByteBuffer.allocate(2 * layout.messageBytes());
    int at = layout.sendOffset(0);
    slots.put(at + 32, new byte[] {1, 2, 3});

    int sent = new Messages(slots, layout, reliable, 1, 0x1122334455667788L).stamp(0, 3, 5, 7);

    byte[] message = new byte[35];
    slots.get(at, message);
    assertThat(HexFormat.of().formatHex(message)).isEqualTo(start);
    assertThat(sent).isEqualTo(length);
  }

  @ParameterizedTest
  @CsvSource({
    "128, 8, 32768, 16",
    "1000, 100, 32768, 16",
    "128, 1, 4096, 32",
    "63, 8, 28672, 9",
    "1, 8, 4096, 4"
  })
  void theSlotsThatTwoEndsAgreeOn(int depth, int frames, int messageBytes, int slots) {
    Endpoint end = new Endpoint(1, 1, 0, new Gid(0), 1, depth, frames);

    assertThat(SlotLayout.agree(end, end)).isEqualTo(new SlotLayout(messageBytes, slots));
  }
}
