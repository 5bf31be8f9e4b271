package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.collective.CallContext.UnexpectedHeader;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.Sleeper;
import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A link with its queues of sends and receives. A call's header goes before its first bytes in each
 * direction, and is checked before any of them is used.
 */
public final class QueuedLink {
  final int peer;
  final Link link;

  /** Whether the exchange has this link in its list of busy ones. */
  boolean listed;

  private final CallContext call;

  private @Nullable Transfer firstSend;
  private @Nullable Transfer lastSend;
  private long sendEpoch;
  private int headerToSend;
  private boolean unflushed;

  private @Nullable Transfer firstReceive;
  private @Nullable Transfer lastReceive;
  private long receiveEpoch;
  private boolean headerDue;

  /** Collects a header or an element that arrives in parts. */
  private final Memory carry = Memory.allocate(Call.HEADER_BYTES);

  private int carried;
  private boolean sleeping;

  QueuedLink(int peer, Link link, CallContext call) {
    this.peer = peer;
    this.link = link;
    this.call = call;
  }

  void queueSend(Transfer transfer) {
    beginSending();
    if (firstSend == null || lastSend == null) {
      firstSend = transfer;
    } else {
      lastSend.next = transfer;
    }
    lastSend = transfer;
  }

  void queueReceive(Transfer transfer) {
    beginReceiving();
    if (firstReceive == null || lastReceive == null) {
      firstReceive = transfer;
    } else {
      lastReceive.next = transfer;
    }
    lastReceive = transfer;
  }

  /**
   * Writes past the queue, which must be empty, and returns how many of the bytes the link took. If
   * that is not all, or {@link #hasSends}, the caller must queue the rest.
   */
  long sendAtOnce(Memory source, long bytes) throws IOException {
    beginSending();
    if (headerToSend > 0) {
      writeHeader();
    }
    long taken = headerToSend == 0 ? link.write(source, 0, bytes) : 0;
    unflushed = !link.flush();
    return taken;
  }

  /**
   * Reduces past the queue, which must be empty, if all the bytes have arrived in one piece. If
   * not, it takes none of them and returns false.
   */
  boolean reduceAtOnce(Memory operand, Memory target, int bytes)
      throws IOException, UnexpectedHeader {
    beginReceiving();
    if (headerDue) {
      readHeader();
    }
    if (headerDue || link.poll() < bytes) {
      return false;
    }
    call.reducer.combine(
        call.type, call.op, operand, 0, link.window(), link.windowOffset(), target, 0, bytes);
    link.consume(bytes);
    return true;
  }

  boolean isIdle() {
    return !hasSends() && firstReceive == null;
  }

  boolean hasSends() {
    return firstSend != null || unflushed;
  }

  /** Whether only the peer holds up the first receive. */
  boolean awaitsData() {
    Transfer transfer = firstReceive;
    return transfer != null && (headerDue || receivable(transfer) > 0);
  }

  /** Whether only the peer holds up the first send. */
  boolean awaitsRoom() {
    Transfer transfer = firstSend;
    return unflushed || (transfer != null && (transfer.bytes == 0 || transfer.allowance() > 0));
  }

  void prepareSleep(Sleeper sleeper) throws IOException {
    boolean reading = awaitsData();
    boolean writing = awaitsRoom();
    sleeping = reading || writing;
    if (sleeping) {
      link.prepareSleep(sleeper, reading, writing);
    }
  }

  void endSleep() throws IOException {
    if (sleeping) {
      sleeping = false;
      link.endSleep();
    }
  }

  /** Writes one piece at most, so that receiving keeps pace. True if anything moved. */
  boolean send() throws IOException {
    boolean moved = false;
    Transfer transfer = firstSend;
    if (transfer != null) {
      long allowance = transfer.allowance();
      if (headerToSend > 0 && (allowance > 0 || transfer.bytes == 0)) {
        moved = writeHeader();
      }
      if (headerToSend == 0) {
        if (allowance > 0) {
          long taken = link.write(transfer.memory, transfer.offset + transfer.done, allowance);
          if (transfer.copy != null) {
            transfer.memory.copyTo(
                transfer.offset + transfer.done,
                transfer.copy,
                transfer.copyOffset + transfer.done,
                taken);
          }
          transfer.done += taken;
          moved |= taken > 0;
        }
        if (transfer.done == transfer.bytes) {
          firstSend = transfer.retire();
          moved = true;
        }
      }
    }
    if (moved || unflushed) {
      unflushed = !link.flush();
      moved |= !unflushed;
    }
    return moved;
  }

  /** Reads one piece at most. True if anything moved. */
  boolean receive() throws IOException, UnexpectedHeader {
    Transfer transfer = firstReceive;
    if (transfer == null) {
      return false;
    }
    boolean moved = false;
    if (headerDue) {
      moved = readHeader();
      if (headerDue) {
        return moved;
      }
    }
    long wanted = receivable(transfer);
    if (wanted > 0) {
      Memory operand = transfer.operand;
      if (operand == null) {
        long read = link.read(transfer.memory, transfer.offset + transfer.done, wanted);
        transfer.done += read;
        moved |= read > 0;
      } else {
        moved |= reduce(transfer, operand, wanted);
      }
    }
    if (transfer.done == transfer.bytes) {
      firstReceive = transfer.retire();
      moved = true;
    }
    return moved;
  }

  private void beginSending() {
    if (sendEpoch != call.epoch) {
      sendEpoch = call.epoch;
      headerToSend = call.headerBytes;
    }
  }

  private void beginReceiving() {
    if (receiveEpoch != call.epoch) {
      receiveEpoch = call.epoch;
      headerDue = call.headerBytes > 0;
    }
  }

  private boolean writeHeader() throws IOException {
    long taken = link.write(call.outgoing, call.headerBytes - headerToSend, headerToSend);
    headerToSend -= (int) taken;
    return taken > 0;
  }

  private long receivable(Transfer transfer) {
    long allowance = transfer.allowance();
    return transfer.operand == null ? allowance : allowance & -call.type.byteSize();
  }

  private boolean readHeader() throws IOException, UnexpectedHeader {
    int available = link.poll();
    if (carried == 0 && available >= Call.HEADER_BYTES) {
      call.verify(link.window(), link.windowOffset());
      link.consume(Call.HEADER_BYTES);
      headerDue = false;
    } else if (available > 0 && collect(Call.HEADER_BYTES)) {
      call.verify(carry, 0);
      headerDue = false;
    }
    return available > 0;
  }

  private boolean reduce(Transfer transfer, Memory operand, long wanted) throws IOException {
    int elementBytes = call.type.byteSize();
    int available = link.poll();
    if (carried == 0 && available >= elementBytes) {
      int bytes = (int) Math.min(wanted, available & -elementBytes);
      combine(transfer, operand, link.window(), link.windowOffset(), bytes);
      link.consume(bytes);
    } else if (available > 0 && collect(elementBytes)) {
      combine(transfer, operand, carry, 0, elementBytes);
    }
    return available > 0;
  }

  private void combine(Transfer transfer, Memory operand, Memory incoming, long at, int bytes) {
    call.reducer.combine(
        call.type,
        call.op,
        operand,
        transfer.operandOffset + transfer.done,
        incoming,
        at,
        transfer.memory,
        transfer.offset + transfer.done,
        bytes);
    transfer.done += bytes;
  }

  /**
   * Adds to the carry; true once it holds {@code bytes}, which also empties it for its next use.
   */
  private boolean collect(int bytes) throws IOException {
    carried += (int) link.read(carry, carried, bytes - carried);
    if (carried < bytes) {
      return false;
    }
    carried = 0;
    return true;
  }
}
