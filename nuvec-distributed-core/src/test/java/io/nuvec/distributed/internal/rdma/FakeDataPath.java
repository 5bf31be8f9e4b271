package io.nuvec.distributed.internal.rdma;

import com.sun.jna.Pointer;
import io.nuvec.distributed.internal.rdma.FakeFabric.Handle;
import io.nuvec.distributed.internal.rdma.FakeHost.CompletionQueue;

/** Reads work requests from native memory and writes completions there, as a driver does. */
final class FakeDataPath implements Verbs.DataPath {
  private static final Pointer MEMORY = new Pointer(0);

  private final FakeFabric fabric;
  private final Handle context;

  // Kept from call to call, since a look-up would allocate.
  private FakeQueuePair queuePair;
  private CompletionQueue completionQueue;

  FakeDataPath(FakeFabric fabric, Handle context) {
    this.fabric = fabric;
    this.context = context;
  }

  @Override
  public int postSend(long qp, long firstRequest, long badRequest) {
    return post(qp, firstRequest, /* send= */ true);
  }

  @Override
  public int postRecv(long qp, long firstRequest, long badRequest) {
    return post(qp, firstRequest, /* send= */ false);
  }

  @Override
  public int pollCq(long cq, int most, long completions) {
    synchronized (fabric) {
      completionQueue = resolve(completionQueue, cq, CompletionQueue.class);
      completionQueue.queuePair.runCable();
      int count = Math.min(most, completionQueue.entries.size());
      for (int i = 0; i < count; i++) {
        FakeWork.Entry entry = completionQueue.entries.remove();
        completionQueue.queuePair.reaped(entry);
        long at = completions + (long) i * Abi.WC_SIZE;
        MEMORY.setLong(at + Abi.WC_WR_ID, entry.id);
        MEMORY.setInt(at + Abi.WC_STATUS, entry.status);
        MEMORY.setInt(at + Abi.WC_BYTE_LEN, entry.length);
      }
      return count;
    }
  }

  private int post(long qp, long firstRequest, boolean send) {
    synchronized (fabric) {
      queuePair = resolve(queuePair, qp, FakeQueuePair.class);
      for (long at = firstRequest; at != 0; at = MEMORY.getLong(at + Abi.WR_NEXT)) {
        fabric.require(MEMORY.getInt(at + Abi.WR_NUM_SGE) == 1, "one scatter-gather entry");
        if (send) {
          fabric.require(
              MEMORY.getInt(at + Abi.SEND_WR_OPCODE) == Abi.IBV_WR_SEND, "only IBV_WR_SEND");
          fabric.require(
              MEMORY.getInt(at + Abi.SEND_WR_SEND_FLAGS) == Abi.IBV_SEND_SIGNALED,
              "every send is signalled");
        }
        long entry = MEMORY.getLong(at + Abi.WR_SG_LIST);
        queuePair.post(
            send,
            MEMORY.getLong(at + Abi.WR_ID),
            MEMORY.getLong(entry + Abi.SGE_ADDR),
            MEMORY.getInt(entry + Abi.SGE_LENGTH),
            MEMORY.getInt(entry + Abi.SGE_LKEY));
      }
      return 0;
    }
  }

  private <T extends Handle> T resolve(T known, long address, Class<T> type) {
    T handle =
        known != null && known.struct.address == address ? known : fabric.find(address, type);
    fabric.require(handle.open && context.open, "a destroyed queue is not used");
    return handle;
  }
}
