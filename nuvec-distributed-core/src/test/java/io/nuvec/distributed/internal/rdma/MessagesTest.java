package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.ByteBuffer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class MessagesTest {
  private static final SlotLayout GEOMETRY = new SlotLayout(4096, 1);
  private static final long TOKEN = 0x5eed_1234_5678_9abcL;
  private static final int PAYLOAD = 8;

  private final ByteBuffer slots = ByteBuffer.allocate(2 * GEOMETRY.messageBytes());

  @Test
  void refusesAnIntactMessageOfAnotherLink() {
    Messages messages = new Messages(slots, GEOMETRY, false, TOKEN, TOKEN + 1);
    int length = sendToSelf(messages);

    assertThatIOException()
        .isThrownBy(() -> messages.check(0, length, 0))
        .withMessageContaining("another link");
  }

  @Property
  void anyFlippedBitIsFoundOnAnUnreliableQueuePair(
      @ForAll @IntRange(max = 8 * (Messages.HEADER_BYTES + PAYLOAD) - 1) int bit)
      throws IOException {
    Messages messages = new Messages(slots, GEOMETRY, false, TOKEN, TOKEN);
    int length = sendToSelf(messages);
    messages.check(0, length, 0);

    slots.put(bit / 8, (byte) (slots.get(bit / 8) ^ (1 << (bit % 8))));

    assertThatIOException().isThrownBy(() -> messages.check(0, length, 0));
  }

  @Property(tries = 300)
  void anArbitraryHeaderIsAnError(
      @ForAll @Size(Messages.HEADER_BYTES) byte[] header, @ForAll boolean reliable) {
    slots.put(0, header);
    Messages messages = new Messages(slots, GEOMETRY, reliable, TOKEN, TOKEN);

    assertThatIOException().isThrownBy(() -> messages.check(0, Messages.HEADER_BYTES, 0));
  }

  private int sendToSelf(Messages messages) {
    int length = messages.stamp(0, PAYLOAD, 0, 0);
    slots.put(GEOMETRY.receiveOffset(0), slots, GEOMETRY.sendOffset(0), length);
    return length;
  }
}
