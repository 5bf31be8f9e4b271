package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Gives every rank the message of every other. Short ones take one step, which is half of what
 * {@code allGatherBytes} takes.
 */
final class MessageGather {
  private static final int BLOCK_BYTES = 256;
  private static final int HEAD_BYTES = BLOCK_BYTES - Integer.BYTES;

  private final Group ranks;
  private final ByteBuffer own = ByteBuffer.allocate(BLOCK_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private final ByteBuffer all;
  private final TypedBuffer sent = TypedBuffer.wrap(own.duplicate(), DType.INT8);
  private final TypedBuffer received;

  MessageGather(Group ranks) {
    this.ranks = ranks;
    all = ByteBuffer.allocate(BLOCK_BYTES * ranks.size()).order(ByteOrder.LITTLE_ENDIAN);
    received = TypedBuffer.wrap(all.duplicate(), DType.INT8);
  }

  List<byte[]> exchange(byte[] message) {
    int head = Math.min(message.length, HEAD_BYTES);
    own.putInt(0, message.length).put(Integer.BYTES, message, 0, head);
    ranks.allGather(sent, received);
    List<byte[]> tails =
        IntStream.range(0, ranks.size()).anyMatch(rank -> lengthOf(rank) > HEAD_BYTES)
            ? ranks.allGatherBytes(Arrays.copyOfRange(message, head, message.length))
            : null;
    List<byte[]> messages = new ArrayList<>(ranks.size());
    for (int rank = 0; rank < ranks.size(); rank++) {
      byte[] whole = new byte[lengthOf(rank)];
      all.get(rank * BLOCK_BYTES + Integer.BYTES, whole, 0, Math.min(whole.length, HEAD_BYTES));
      if (tails != null && whole.length > HEAD_BYTES) {
        System.arraycopy(tails.get(rank), 0, whole, HEAD_BYTES, whole.length - HEAD_BYTES);
      }
      messages.add(whole);
    }
    return messages;
  }

  private int lengthOf(int rank) {
    return all.getInt(rank * BLOCK_BYTES);
  }
}
