package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;

/**
 * The format of the messages in a link's slots. An unreliable queue pair, the kind that Thunderbolt
 * has, gets messages of full length with a checksum. A reliable one needs neither.
 */
final class Messages {
  static final int HEADER_BYTES = 32;

  private static final int CHECKSUM = 0;
  private static final int LENGTH = 4;
  private static final int TOKEN = 8;
  private static final int SEQUENCE = 16;
  private static final int CREDITS = 24;

  /** All slots, for moving payloads. */
  final Memory memory;

  private final ByteBuffer bytes;
  private final ByteBuffer checked;
  private final CRC32C crc = new CRC32C();
  private final SlotLayout layout;
  private final boolean reliable;
  private final long ownToken;
  private final long peerToken;

  Messages(ByteBuffer slots, SlotLayout layout, boolean reliable, long ownToken, long peerToken) {
    this.memory = Memory.wrap(slots);
    this.bytes = slots.duplicate().order(ByteOrder.LITTLE_ENDIAN);
    this.checked = slots.duplicate();
    this.layout = layout;
    this.reliable = reliable;
    this.ownToken = ownToken;
    this.peerToken = peerToken;
  }

  int mostPayload() {
    return layout.messageBytes() - HEADER_BYTES;
  }

  /** Puts the header before the payload in a send slot, and returns how many bytes to send. */
  int stamp(int slot, int payload, long sequence, long credits) {
    int at = layout.sendOffset(slot);
    bytes.putInt(at + LENGTH, payload);
    bytes.putLong(at + TOKEN, peerToken);
    bytes.putLong(at + SEQUENCE, sequence);
    bytes.putLong(at + CREDITS, credits);
    if (reliable) {
      return HEADER_BYTES + payload;
    }
    bytes.putInt(at + CHECKSUM, checksum(at, payload));
    return layout.messageBytes();
  }

  /** Throws unless a receive slot holds the intact message that is due. */
  void check(int slot, int received, long due) throws IOException {
    int at = layout.receiveOffset(slot);
    int payload = payload(slot);
    if (payload < 0
        || payload > mostPayload()
        || (reliable
            ? received != HEADER_BYTES + payload
            : bytes.getInt(at + CHECKSUM) != checksum(at, payload))) {
      throw new IOException("message " + due + " arrived damaged");
    }
    if (bytes.getLong(at + TOKEN) != ownToken) {
      throw new IOException("a message arrived that was meant for another link");
    }
    long sequence = bytes.getLong(at + SEQUENCE);
    if (sequence != due) {
      throw new IOException(
          "message %d arrived where %d was due, so one was %s"
              .formatted(sequence, due, sequence < due ? "repeated" : "lost or overtaken"));
    }
  }

  int payload(int slot) {
    return bytes.getInt(layout.receiveOffset(slot) + LENGTH);
  }

  long credits(int slot) {
    return bytes.getLong(layout.receiveOffset(slot) + CREDITS);
  }

  private int checksum(int at, int payload) {
    crc.reset();
    crc.update(checked.limit(at + HEADER_BYTES + payload).position(at + LENGTH));
    return (int) crc.getValue();
  }
}
