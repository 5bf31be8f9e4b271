package io.nuvec.distributed.internal.rdma;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The work requests of a connected queue pair, laid out once with one for each slot. Requests are
 * chained as they are queued, so that one native call posts a batch.
 */
final class WorkQueues {
  /** What {@link #receivedSlot} gives for the completion of a send. */
  static final int SEND = -1;

  private final Verbs.DataPath path;
  private final long queuePair;
  private final long completionQueue;
  private final int slots;
  private final Requests sends;
  private final Requests receives;
  private final NativeBlock completions;
  private final NativeBlock badRequest = new NativeBlock(Long.BYTES);

  WorkQueues(
      Verbs.DataPath path,
      long queuePair,
      long completionQueue,
      long memory,
      int localKey,
      SlotLayout layout) {
    this.path = path;
    this.queuePair = queuePair;
    this.completionQueue = completionQueue;
    slots = layout.slots();
    sends = new Requests(slots, Abi.SEND_WR_SIZE);
    receives = new Requests(slots, Abi.RECV_WR_SIZE);
    completions = new NativeBlock(2 * slots * Abi.WC_SIZE);
    for (int slot = 0; slot < slots; slot++) {
      receives.describe(slot, slot, memory + layout.receiveOffset(slot), localKey);
      receives.setLength(slot, layout.messageBytes());
      sends.describe(slot, slots + slot, memory + layout.sendOffset(slot), localKey);
      sends.setField(slot, Abi.SEND_WR_OPCODE, Abi.IBV_WR_SEND);
      sends.setField(slot, Abi.SEND_WR_SEND_FLAGS, Abi.IBV_SEND_SIGNALED);
    }
  }

  void queueSend(int slot, int bytes) {
    sends.setLength(slot, bytes);
    sends.chain(slot);
  }

  void queueReceive(int slot) {
    receives.chain(slot);
  }

  void postSends() throws IOException {
    if (sends.hasChain()) {
      check("ibv_post_send", path.postSend(queuePair, sends.takeChain(), badRequest.address));
    }
  }

  void postReceives() throws IOException {
    if (receives.hasChain()) {
      check("ibv_post_recv", path.postRecv(queuePair, receives.takeChain(), badRequest.address));
    }
  }

  /** Fetches all completions that are ready, and returns how many. */
  int poll() throws IOException {
    int count = path.pollCq(completionQueue, 2 * slots, completions.address);
    check("ibv_poll_cq", Math.min(count, 0));
    return count;
  }

  /** The slot that a fetched completion has filled, or {@link #SEND}. Throws if it is an error. */
  int receivedSlot(int completion) throws IOException {
    int status = completions.bytes.getInt(completion * Abi.WC_SIZE + Abi.WC_STATUS);
    long id = completions.bytes.getLong(completion * Abi.WC_SIZE + Abi.WC_WR_ID);
    if (status != Abi.IBV_WC_SUCCESS) {
      throw new IOException(
          "a %s completed with status %d%s"
              .formatted(id < slots ? "receive" : "send", status, meaning(status)));
    }
    return id < slots ? (int) id : SEND;
  }

  int receivedBytes(int completion) {
    return completions.bytes.getInt(completion * Abi.WC_SIZE + Abi.WC_BYTE_LEN);
  }

  private static void check(String call, int status) throws IOException {
    if (status != 0) {
      throw new IOException(call + " returned " + status);
    }
  }

  private static String meaning(int status) {
    return switch (status) {
      case Abi.IBV_WC_LOC_LEN_ERR -> " (wrong length)";
      case Abi.IBV_WC_LOC_PROT_ERR -> " (memory not registered)";
      case Abi.IBV_WC_WR_FLUSH_ERR -> " (the queue pair has failed)";
      case Abi.IBV_WC_RETRY_EXC_ERR -> " (the peer does not answer)";
      default -> "";
    };
  }

  /** One request for each slot, each followed by its one scatter-gather entry. */
  private static final class Requests {
    private static final int NONE = -1;

    private final NativeBlock block;
    private final ByteBuffer bytes;
    private final int requestBytes;
    private int first = NONE;
    private int last = NONE;

    Requests(int slots, int requestBytes) {
      this.requestBytes = requestBytes;
      block = new NativeBlock(slots * (requestBytes + Abi.SGE_SIZE));
      bytes = block.bytes;
    }

    void describe(int slot, long id, long memory, int localKey) {
      bytes.putLong(request(slot) + Abi.WR_ID, id);
      bytes.putLong(request(slot) + Abi.WR_SG_LIST, block.address + entry(slot));
      bytes.putInt(request(slot) + Abi.WR_NUM_SGE, 1);
      bytes.putLong(entry(slot) + Abi.SGE_ADDR, memory);
      bytes.putInt(entry(slot) + Abi.SGE_LKEY, localKey);
    }

    void setField(int slot, int field, int value) {
      bytes.putInt(request(slot) + field, value);
    }

    void setLength(int slot, int length) {
      bytes.putInt(entry(slot) + Abi.SGE_LENGTH, length);
    }

    void chain(int slot) {
      bytes.putLong(request(slot) + Abi.WR_NEXT, 0);
      if (first == NONE) {
        first = slot;
      } else {
        bytes.putLong(request(last) + Abi.WR_NEXT, block.address + request(slot));
      }
      last = slot;
    }

    boolean hasChain() {
      return first != NONE;
    }

    long takeChain() {
      long head = block.address + request(first);
      first = NONE;
      return head;
    }

    private int request(int slot) {
      return slot * (requestBytes + Abi.SGE_SIZE);
    }

    private int entry(int slot) {
      return request(slot) + requestBytes;
    }
  }
}
