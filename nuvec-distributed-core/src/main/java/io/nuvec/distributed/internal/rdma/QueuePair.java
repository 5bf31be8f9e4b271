package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.net.Rollback;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One end of a cable: a queue pair with its completion queue and its registered memory. */
public final class QueuePair implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(QueuePair.class);

  private static final int PACKET_NUMBERS = 1 << 24;

  /** 4.096 µs × 2^18, about a second, for each of seven retries. */
  private static final byte ACK_TIMEOUT = 18;

  private static final byte RETRIES = 7;

  /** 0.64 ms. Credits see to it that a receive is always posted. */
  private static final byte NOT_READY_DELAY = 12;

  private static final String END_OTHERS = "End other programs that use it, and check its cable.";

  private final Device device;
  private final DeviceContext context;
  private final Verbs verbs;
  private final boolean reliable;
  private final NativeBlock attributes = new NativeBlock(Abi.STRUCT_ROOM);
  private final NativeBlock initAttributes = new NativeBlock(Abi.STRUCT_ROOM);
  private final Region region;
  private final Endpoint endpoint;

  private long completionQueue;
  private long handle;
  private boolean closed;

  /**
   * Creates one that is not yet connected.
   *
   * @throws GroupUnavailableException if the device refuses
   */
  public QueuePair(Device device, boolean reliable) {
    this.device = device;
    context = device.context;
    verbs = context.verbs;
    this.reliable = reliable;
    synchronized (context) {
      region = context.takeRegion();
      try (Rollback rollback = new Rollback()) {
        rollback.add(this::close);
        create();
        endpoint =
            new Endpoint(
                NativeBlock.intAt(handle, Abi.QP_NUM),
                Math.floorMod(Primitives.randomLong(), PACKET_NUMBERS),
                device.port.lid(),
                device.gid,
                Primitives.randomLong(),
                grantedDepth(),
                verbs.platform().mostFramesPerMessage());
        initialize();
        rollback.commit(this);
      }
    }
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  /**
   * Connects to the other end and posts the receives. Nothing may be written to the link before the
   * other end has done the same. Closing the link closes this queue pair.
   *
   * @param timeout how long a message that the peer has sent may take to arrive
   * @throws GroupUnavailableException if the device refuses
   */
  public Link connect(Endpoint peer, Duration timeout) {
    readyToReceive(peer);
    readyToSend();
    SlotLayout layout = SlotLayout.agree(endpoint, peer);
    try {
      WorkQueues queues =
          new WorkQueues(
              context.dataPath(),
              handle,
              completionQueue,
              region.memory().address,
              region.localKey(),
              layout);
      Messages messages =
          new Messages(region.memory().bytes, layout, reliable, endpoint.token(), peer.token());
      return new VerbsLink(context, queues, messages, layout, new LossWatch(timeout), this::close);
    } catch (IOException e) {
      throw new GroupUnavailableException(
          "RDMA device %s failed: %s. %s".formatted(context.name, e.getMessage(), END_OTHERS), e);
    }
  }

  /** Idempotent. The queue pair is destroyed as it is: Apple's driver wants no error state. */
  @Override
  public void close() {
    synchronized (context) {
      if (closed) {
        return;
      }
      closed = true;
      if (context.destroy(handle, completionQueue)) {
        context.giveBack(region);
      } else {
        log.warn(
            "RDMA device {} did not release a queue pair; its memory is set aside", context.name);
      }
    }
  }

  private void create() {
    completionQueue =
        context.created(
            verbs.createCq(context.handle, 2 * SlotLayout.MOST_SLOTS), "ibv_create_cq", END_OTHERS);
    initAttributes
        .cleared()
        .putLong(Abi.INIT_ATTR_SEND_CQ, completionQueue)
        .putLong(Abi.INIT_ATTR_RECV_CQ, completionQueue)
        .putInt(Abi.INIT_ATTR_CAP + Abi.CAP_MAX_SEND_WR, SlotLayout.DEPTH)
        .putInt(Abi.INIT_ATTR_CAP + Abi.CAP_MAX_RECV_WR, SlotLayout.DEPTH)
        .putInt(Abi.INIT_ATTR_CAP + Abi.CAP_MAX_SEND_SGE, 1)
        .putInt(Abi.INIT_ATTR_CAP + Abi.CAP_MAX_RECV_SGE, 1)
        .putInt(Abi.INIT_ATTR_QP_TYPE, reliable ? Abi.IBV_QPT_RC : Abi.IBV_QPT_UC);
    handle =
        context.created(
            verbs.createQp(context.protectionDomain, initAttributes.address),
            "ibv_create_qp",
            "It may have run out of queue pairs, or lack the kind %s: see nuvec.distributed.jaccl.queue-pair."
                .formatted(reliable ? "rc" : "uc"));
  }

  /** Posting past what was granted would succeed, and then stall or corrupt. */
  private int grantedDepth() {
    ByteBuffer granted = attributes.cleared();
    context.succeeded(
        verbs.queryQp(handle, attributes.address, Abi.IBV_QP_CAP, initAttributes.address),
        "ibv_query_qp",
        END_OTHERS);
    int depth =
        Math.min(
            granted.getInt(Abi.ATTR_CAP + Abi.CAP_MAX_SEND_WR),
            granted.getInt(Abi.ATTR_CAP + Abi.CAP_MAX_RECV_WR));
    if (depth < SlotLayout.FEWEST_SLOTS) {
      throw new GroupUnavailableException(
          "RDMA device %s granted a queue depth of %d, and a link needs %d. %s"
              .formatted(context.name, depth, SlotLayout.FEWEST_SLOTS, END_OTHERS));
    }
    return Math.min(depth, SlotLayout.DEPTH);
  }

  private void initialize() {
    attributes
        .cleared()
        .put(Abi.ATTR_PORT_NUM, (byte) PortStatus.NUMBER)
        .putInt(Abi.ATTR_ACCESS_FLAGS, context.access());
    int mask = Abi.IBV_QP_PKEY_INDEX | Abi.IBV_QP_PORT | Abi.IBV_QP_ACCESS_FLAGS;
    context.succeeded(moveTo(Abi.IBV_QPS_INIT, mask), "ibv_modify_qp to INIT", END_OTHERS);
  }

  private void readyToReceive(Endpoint peer) {
    ByteBuffer path =
        attributes
            .cleared()
            .putInt(Abi.ATTR_PATH_MTU, Abi.IBV_MTU_1024)
            .putInt(Abi.ATTR_DEST_QP_NUM, peer.queuePair())
            .putInt(Abi.ATTR_RQ_PSN, peer.firstPacket())
            .putShort(Abi.ATTR_AH_DLID, (short) peer.lid())
            .put(Abi.ATTR_AH_PORT_NUM, (byte) PortStatus.NUMBER)
            .put(Abi.ATTR_AH_IS_GLOBAL, (byte) 1)
            .put(Abi.ATTR_AH_HOP_LIMIT, (byte) 1)
            .put(Abi.ATTR_AH_SGID_INDEX, (byte) device.port.gidIndex());
    peer.gid().write(path, Abi.ATTR_AH_DGID);
    int mask = Abi.IBV_QP_AV | Abi.IBV_QP_PATH_MTU | Abi.IBV_QP_DEST_QPN | Abi.IBV_QP_RQ_PSN;
    if (reliable) {
      path.put(Abi.ATTR_MIN_RNR_TIMER, NOT_READY_DELAY);
      mask |= Abi.IBV_QP_MAX_DEST_RD_ATOMIC | Abi.IBV_QP_MIN_RNR_TIMER;
    }
    context.succeeded(
        moveTo(Abi.IBV_QPS_RTR, mask),
        "ibv_modify_qp to RTR",
        "Check that its GID %s is still at index %d, and that its cable leads to %s."
            .formatted(device.gid, device.port.gidIndex(), peer.gid()));
  }

  private void readyToSend() {
    ByteBuffer sending = attributes.cleared().putInt(Abi.ATTR_SQ_PSN, endpoint.firstPacket());
    int mask = Abi.IBV_QP_SQ_PSN;
    if (reliable) {
      sending
          .put(Abi.ATTR_TIMEOUT, ACK_TIMEOUT)
          .put(Abi.ATTR_RETRY_CNT, RETRIES)
          .put(Abi.ATTR_RNR_RETRY, RETRIES);
      mask |=
          Abi.IBV_QP_TIMEOUT
              | Abi.IBV_QP_RETRY_CNT
              | Abi.IBV_QP_RNR_RETRY
              | Abi.IBV_QP_MAX_QP_RD_ATOMIC;
    }
    context.succeeded(moveTo(Abi.IBV_QPS_RTS, mask), "ibv_modify_qp to RTS", END_OTHERS);
  }

  private int moveTo(int state, int mask) {
    attributes.bytes.putInt(Abi.ATTR_QP_STATE, state);
    return verbs.modifyQp(handle, attributes.address, mask | Abi.IBV_QP_STATE);
  }
}
