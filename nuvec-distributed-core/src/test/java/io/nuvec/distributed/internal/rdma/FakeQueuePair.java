package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.rdma.FakeDevice.Fault;
import io.nuvec.distributed.internal.rdma.FakeHost.CompletionQueue;
import io.nuvec.distributed.internal.rdma.FakeHost.Domain;
import io.nuvec.distributed.internal.rdma.FakeHost.Region;
import io.nuvec.distributed.internal.rdma.FakeWork.Entry;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A queue pair on the fake fabric. A posted send stays in the sender's memory until either end
 * polls, so a slot that is reused early arrives wrong, and one that is not waited for is lost.
 */
final class FakeQueuePair extends FakeFabric.Handle {
  private static final int MOST_REQUESTS = 32;
  private static final int PAYLOAD_LENGTH = 4;
  private static final AtomicInteger numbers = new AtomicInteger();

  final int depth;
  int gidIndex;

  private final FakeFabric fabric;
  private final Domain domain;
  private final CompletionQueue completions;
  private final boolean reliable;
  private final int number = numbers.incrementAndGet();
  private final Queue sends = new Queue();
  private final Queue receives = new Queue();

  private int state;
  private int firstSent;
  private int firstExpected;
  private FakeQueuePair peer;
  private ByteBuffer overtaken;

  FakeQueuePair(FakeFabric fabric, Domain domain, CompletionQueue completions, ByteBuffer wanted) {
    super(domain.device, domain, completions);
    this.fabric = fabric;
    this.domain = domain;
    this.completions = completions;
    completions.queuePair = this;
    struct.bytes.putInt(Abi.QP_NUM, number);
    reliable = wanted.getInt(Abi.INIT_ATTR_QP_TYPE) != Abi.IBV_QPT_UC;
    fabric.require(!reliable || fabric.platform == Platform.LINUX, "queue pairs are UC");
    int sendDepth = wanted.getInt(Abi.INIT_ATTR_CAP + Abi.CAP_MAX_SEND_WR);
    int receiveDepth = wanted.getInt(Abi.INIT_ATTR_CAP + Abi.CAP_MAX_RECV_WR);
    fabric.require(Math.max(sendDepth, receiveDepth) <= 4095, "the depth is at most 4,095");
    depth = Math.min(device.mostDepth, Math.min(sendDepth, receiveDepth));
  }

  int modify(ByteBuffer attributes, int mask) {
    int next = attributes.getInt(Abi.ATTR_QP_STATE);
    fabric.require(
        (mask & Abi.IBV_QP_STATE) != 0 && next == state + 1 && next <= Abi.IBV_QPS_RTS,
        "a queue pair goes to INIT, RTR and RTS, and never to the error state");
    if (next == Abi.IBV_QPS_INIT) {
      fabric.require(attributes.get(Abi.ATTR_PORT_NUM) == 1, "the port is 1");
      fabric.require(
          attributes.getInt(Abi.ATTR_ACCESS_FLAGS) == FakeHost.THUNDERBOLT_ACCESS
              || fabric.platform == Platform.LINUX,
          "a queue pair allows local write, remote read and remote write");
    } else if (next == Abi.IBV_QPS_RTR) {
      fabric.require(attributes.getInt(Abi.ATTR_PATH_MTU) == Abi.IBV_MTU_1024, "the MTU is 1024");
      fabric.require(
          attributes.get(Abi.ATTR_AH_IS_GLOBAL) == 1 && attributes.get(Abi.ATTR_AH_HOP_LIMIT) == 1,
          "the path is global, with a hop limit of 1");
      gidIndex = attributes.get(Abi.ATTR_AH_SGID_INDEX);
      if (gidIndex != device.gidIndex && gidIndex != device.roceV2Index) {
        return FakeHost.EINVAL;
      }
      firstExpected = attributes.getInt(Abi.ATTR_RQ_PSN);
      peer = findPeer(attributes);
    } else {
      firstSent = attributes.getInt(Abi.ATTR_SQ_PSN);
    }
    state = next;
    return 0;
  }

  void post(boolean send, long id, long address, int length, int key) {
    fabric.require(state == Abi.IBV_QPS_RTS, "work is posted only once ready to send");
    fabric.require(device.destroying == 0, "nothing is posted while a queue pair is destroyed");
    Queue queue = send ? sends : receives;
    fabric.require(++queue.unreaped <= MOST_REQUESTS, "a queue holds 32 requests");
    Entry work = queue.waiting.add();
    work.id = id;
    work.send = send;
    work.length = length;
    work.region = region(address, length, key);
    FakeQueuePair user = work.region.user;
    fabric.require(
        user == null || user == this || !user.open, "a region serves one queue pair at a time");
    work.region.user = this;
    work.offset = (int) (address - work.region.address);
    int mostFrames = fabric.platform == Platform.EARLY_MACOS ? 1 : 128;
    fabric.require(work.frames() <= mostFrames, "a message is no longer than macOS allows");
    queue.frames += work.frames();
    fabric.require(queue.frames <= depth, "the frames posted stay within the granted depth");
    if (send && isConnected()) {
      fabric.require(
          sends.waiting.size() <= peer.receives.waiting.size() || peer.receives.overrun,
          "a sender never outruns the posted receives");
    }
  }

  void reaped(Entry completion) {
    Queue queue = completion.send ? sends : receives;
    queue.unreaped--;
    queue.frames -= completion.frames();
  }

  void runCable() {
    transmit();
    if (peer != null && peer.peer == this) {
      peer.transmit();
    }
  }

  /** Links are point to point, so only the device at the cable's other end can be reached. */
  private FakeQueuePair findPeer(ByteBuffer path) {
    FakeDevice far = device.farEnd;
    if (far == null
        || !Gid.read(path.slice(Abi.ATTR_AH_DGID, Abi.GID_SIZE)).orElseThrow().equals(far.gid)) {
      return null;
    }
    return fabric.all(FakeQueuePair.class, far).stream()
        .filter(other -> other.number == path.getInt(Abi.ATTR_DEST_QP_NUM))
        .findAny()
        .orElse(null);
  }

  private boolean isConnected() {
    return open && peer != null && peer.open;
  }

  private Region region(long address, int length, int key) {
    Region found = null;
    for (int i = 0; i < domain.regions.size(); i++) {
      Region region = domain.regions.get(i);
      long offset = address - region.address;
      if (region.key == key && offset >= 0 && offset + length <= region.bytes.capacity()) {
        found = region;
      }
    }
    fabric.require(found != null, "memory is registered with the device that touches it");
    return found;
  }

  /** A dead peer produces no completion. */
  private void transmit() {
    while (isConnected() && sends.waiting.size() > 0) {
      fabric.require(firstSent == peer.firstExpected, "both ends count from one packet number");
      Entry send = sends.waiting.remove();
      ByteBuffer bytes = send.region.bytes;
      Fault fault = takeFault(bytes.getInt(send.offset + PAYLOAD_LENGTH) == 0);
      if (fault == null) {
        peer.deliver(bytes, send.offset, send.length, Abi.IBV_WC_SUCCESS);
        if (overtaken != null) {
          peer.deliver(overtaken, 0, overtaken.capacity(), Abi.IBV_WC_SUCCESS);
          overtaken = null;
        }
      } else {
        strike(fault, ByteBuffer.allocate(send.length).put(0, bytes, send.offset, send.length));
      }
      complete(send, fault == Fault.SEND_ERROR ? Abi.IBV_WC_LOC_PROT_ERR : Abi.IBV_WC_SUCCESS);
    }
  }

  private Fault takeFault(boolean onlyCredits) {
    Fault fault = device.nextFault.get();
    return fault != null && onlyCredits == (fault == Fault.LOSE_CREDITS)
        ? device.nextFault.getAndSet(null)
        : null;
  }

  private void strike(Fault fault, ByteBuffer message) {
    int length = message.capacity();
    switch (fault) {
      case LOSE, LOSE_CREDITS, SEND_ERROR -> {}
      case OVERTAKE -> overtaken = message;
      case RECEIVE_ERROR -> peer.deliver(message, 0, length, Abi.IBV_WC_LOC_LEN_ERR);
      case DAMAGE -> {
        message.put(Messages.HEADER_BYTES, (byte) (message.get(Messages.HEADER_BYTES) ^ 1));
        peer.deliver(message, 0, length, Abi.IBV_WC_SUCCESS);
      }
      case REPEAT -> {
        peer.deliver(message, 0, length, Abi.IBV_WC_SUCCESS);
        peer.deliver(message, 0, length, Abi.IBV_WC_SUCCESS);
      }
    }
    // These two take receives that the sender cannot know of, or that never come back.
    peer.receives.overrun |= fault == Fault.REPEAT || fault == Fault.RECEIVE_ERROR;
  }

  private void deliver(ByteBuffer source, int offset, int length, int status) {
    if (receives.waiting.size() == 0) {
      return;
    }
    Entry receive = receives.waiting.remove();
    fabric.require(
        reliable ? length <= receive.length : (length + 4095) / 4096 == receive.frames(),
        "a send and its receive span the same number of frames");
    receive.region.bytes.put(receive.offset, source, offset, length);
    int postedFrames = receive.frames();
    receive.length = length;
    receives.frames -= postedFrames - receive.frames();
    complete(receive, status);
  }

  private void complete(Entry work, int status) {
    fabric.require(!completions.entries.isFull(), "the completion queue never overflows");
    Entry completion = completions.entries.add();
    completion.id = work.id;
    completion.send = work.send;
    completion.length = work.length;
    completion.status = status;
  }

  /** A request takes up room until its completion is polled. */
  private static final class Queue {
    final FakeWork waiting = new FakeWork(MOST_REQUESTS);
    int unreaped;
    int frames;
    boolean overrun;
  }
}
