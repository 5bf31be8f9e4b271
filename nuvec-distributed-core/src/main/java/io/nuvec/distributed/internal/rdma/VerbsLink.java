package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.Sleeper;
import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream over one queue pair.
 *
 * <p>A sender may have {@code window} data messages that the receiver has not yet posted again.
 * Every header returns credits, as the count of those posted again so far. When half a window is
 * unreported, the receiver sends a message just for that. Such a message needs no credit itself: it
 * reports at least half a window, so at most two can be under way, and two receives are kept for
 * them. Neither side can therefore be kept from returning credits.
 *
 * <p>A failure is thrown only when the link is asked for something that it cannot do. What arrived
 * before it is sound, and credits sent to a peer that has finished and left may fail without harm.
 */
final class VerbsLink implements Link {
  private static final int CREDIT_SLOTS = 2;

  /** Enough to spread the cost of a native call, few enough that the cable starts early. */
  private static final int SEND_BATCH = 4;

  private final DeviceContext device;
  private final WorkQueues queues;
  private final Messages messages;
  private final SlotLayout layout;
  private final LossWatch lossWatch;
  private final Runnable release;
  private final int slots;
  private final int window;
  private final int halfWindow;

  private final AtomicLong posted = new AtomicLong();
  private long stamped;
  private long completed;
  private long stampedThroughData;
  private long dataSent;
  private long credits;

  /** The payload so far in the next send slot. It has its credit already. */
  private int filled;

  /** The slots of the data messages that have arrived, by their number modulo the length. */
  private final int[] inbox;

  private long received;
  private long dataReceived;
  private long dataConsumed;
  private long dataReposted;
  private long dataReported;
  private int unread;
  private long unreadOffset;

  private @Nullable IOException failure;

  VerbsLink(
      DeviceContext device,
      WorkQueues queues,
      Messages messages,
      SlotLayout layout,
      LossWatch lossWatch,
      Runnable release)
      throws IOException {
    this.device = device;
    this.queues = queues;
    this.messages = messages;
    this.layout = layout;
    this.lossWatch = lossWatch;
    this.release = release;
    slots = layout.slots();
    window = slots - CREDIT_SLOTS;
    halfWindow = (window + 1) / 2;
    inbox = new int[slots];
    for (int slot = 0; slot < slots; slot++) {
      queues.queueReceive(slot);
    }
    queues.postReceives();
  }

  @Override
  public String transport() {
    return "verbs";
  }

  @Override
  public long write(Memory source, long offset, long bytes) throws IOException {
    if (filled == 0 && !canStartMessage()) {
      progress();
    }
    throwIfFailed();
    long taken = 0;
    while (taken < bytes && (filled > 0 || canStartMessage())) {
      int count = (int) Math.min(bytes - taken, messages.mostPayload() - filled);
      int at = layout.sendOffset(nextSendSlot()) + Messages.HEADER_BYTES + filled;
      source.copyTo(offset + taken, messages.memory, at, count);
      taken += count;
      filled += count;
      if (filled == messages.mostPayload()) {
        stamp();
        if (stamped - posted.getPlain() == SEND_BATCH) {
          postOrThrow();
        }
      }
    }
    if (stamped > posted.getPlain()) {
      postOrThrow();
    }
    return taken;
  }

  @Override
  public boolean flush() throws IOException {
    if (filled > 0) {
      throwIfFailed();
      stamp();
      postOrThrow();
    }
    return true;
  }

  @Override
  public int poll() throws IOException {
    if (unread == 0) {
      if (dataConsumed == dataReceived) {
        progress();
      }
      if (dataConsumed == dataReceived) {
        throwIfFailed();
        return 0;
      }
      int slot = oldestSlot();
      unread = messages.payload(slot);
      unreadOffset = (long) layout.receiveOffset(slot) + Messages.HEADER_BYTES;
    }
    return unread;
  }

  @Override
  public Memory window() {
    return messages.memory;
  }

  @Override
  public long windowOffset() {
    return unreadOffset;
  }

  @Override
  public void consume(int bytes) {
    unread -= bytes;
    unreadOffset += bytes;
    if (bytes == 0 || unread > 0) {
      return;
    }
    queues.queueReceive(oldestSlot());
    dataConsumed++;
    if (failure == null && 2 * (dataConsumed - dataReposted) >= halfWindow) {
      try {
        repost();
        returnCredits();
      } catch (IOException e) {
        fail(e);
      }
    }
  }

  @Override
  public void prepareSleep(Sleeper sleeper, boolean reading, boolean writing) {
    sleeper.wakeToPoll();
  }

  /**
   * No keep-alive is sent, as each would use up a receive. Heartbeats say what should have come.
   */
  @Override
  public boolean tend(Pulse pulse) throws IOException {
    progress();
    throwIfFailed();
    return true;
  }

  @Override
  public void checkCable() throws IOException {
    if (device.portIsDown()) {
      throw new IOException("the port of RDMA device " + device.name + " is down. Check its cable");
    }
  }

  @Override
  public long messagesSent() {
    return posted.getAcquire();
  }

  @Override
  public void peerHasSent(long count) {
    lossWatch.peerHasSent(count);
  }

  @Override
  public boolean drain() throws IOException {
    if (completed < stampedThroughData) {
      progress();
    }
    if (completed >= stampedThroughData) {
      return true;
    }
    throwIfFailed();
    return false;
  }

  @Override
  public void close() {
    // From here on no call reaches the library, which would crash on the freed queues.
    fail(new IOException("the link is closed"));
    unread = 0;
    dataConsumed = dataReceived;
    release.run();
  }

  private boolean canStartMessage() {
    return dataSent - credits < window && hasSendSlot();
  }

  private boolean hasSendSlot() {
    return stamped - completed < slots;
  }

  private int nextSendSlot() {
    return (int) (stamped % slots);
  }

  private int oldestSlot() {
    return inbox[(int) (dataConsumed % slots)];
  }

  /** Finishes the message in the next send slot. With nothing filled it carries only credits. */
  private void stamp() {
    int slot = nextSendSlot();
    queues.queueSend(slot, messages.stamp(slot, filled, stamped++, dataReposted));
    dataReported = dataReposted;
    if (filled > 0) {
      dataSent++;
      stampedThroughData = stamped;
      filled = 0;
    }
  }

  private void post() throws IOException {
    queues.postSends();
    posted.setRelease(stamped);
  }

  private void postOrThrow() throws IOException {
    try {
      post();
    } catch (IOException e) {
      throw fail(e);
    }
  }

  private void repost() throws IOException {
    queues.postReceives();
    dataReposted = dataConsumed;
  }

  /** If no send slot is free, a later poll tries again: the peer's next bytes need one anyway. */
  private void returnCredits() throws IOException {
    if (dataConsumed - dataReported >= halfWindow && hasSendSlot()) {
      repost();
      stamp();
      post();
    }
  }

  /** Takes in all completions. */
  private void progress() {
    if (failure != null) {
      return;
    }
    try {
      int count = queues.poll();
      boolean creditSlotFreed = false;
      for (int i = 0; i < count; i++) {
        int slot = queues.receivedSlot(i);
        if (slot == WorkQueues.SEND) {
          completed++;
        } else {
          creditSlotFreed |= !accept(slot, queues.receivedBytes(i));
        }
      }
      if (creditSlotFreed) {
        // Before its credits are spent, since that is what lets the peer send another.
        repost();
      }
      returnCredits();
      lossWatch.check(received);
    } catch (IOException e) {
      fail(e);
    }
  }

  /** Returns whether the message holds data. */
  private boolean accept(int slot, int bytes) throws IOException {
    messages.check(slot, bytes, received);
    received++;
    long granted = messages.credits(slot);
    if (granted < credits || granted > dataSent) {
      throw new IOException(
          "the peer returned credits for %d messages of %d".formatted(granted, dataSent));
    }
    credits = granted;
    if (messages.payload(slot) == 0) {
      queues.queueReceive(slot);
      return false;
    }
    inbox[(int) (dataReceived++ % slots)] = slot;
    return true;
  }

  private IOException fail(IOException cause) {
    if (failure == null) {
      failure = new IOException("on RDMA device " + device.name + ", " + cause.getMessage(), cause);
    }
    return failure;
  }

  private void throwIfFailed() throws IOException {
    if (failure != null) {
      throw failure;
    }
  }
}
