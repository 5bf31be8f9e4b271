package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;

/**
 * The receives on one link, in order. A call's header is checked before any of its bytes is used.
 */
final class ReceiveQueue extends TransferQueue {

  private final SendQueue sends;

  /** Collects a header or an element that arrives in parts. */
  private final Memory carry = Memory.allocate(Call.HEADER_BYTES);

  private int carried;

  ReceiveQueue(Link link, CallContext call, SendQueue sends) {
    super(link, call);
    this.sends = sends;
  }

  /**
   * Whether the call's header has been checked, and this many bytes behind it lie in the link's
   * window, from where the caller may take them past the queue. That must be empty.
   */
  boolean hasInOnePiece(long bytes) throws IOException {
    beginCall();
    if (headerBytesDue > 0) {
      readHeader();
    }
    return headerBytesDue == 0 && (bytes == 0 || link.poll() >= bytes);
  }

  /** Whether a receive of this many bytes would have nothing to wait for, not even a header. */
  boolean expectsNothing(long bytes) {
    beginCall();
    return bytes + headerBytesDue == 0;
  }

  boolean isEmpty() {
    return first == null;
  }

  /** Whether only the peer holds up the first receive. */
  boolean awaitsData() {
    Transfer transfer = first;
    return transfer != null && (headerBytesDue > 0 || receivable(transfer) > 0);
  }

  /** Reads one piece at most. True if anything moved. */
  @Override
  public boolean run() throws IOException {
    Transfer transfer = first;
    if (transfer == null) {
      return false;
    }
    boolean moved = false;
    if (headerBytesDue > 0) {
      moved = readHeader();
      if (headerBytesDue > 0) {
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
      first = transfer.retire();
      moved = true;
    }
    return moved;
  }

  private long receivable(Transfer transfer) {
    long allowance = transfer.allowance();
    return transfer.operand == null ? allowance : allowance & -call.type.byteSize();
  }

  private boolean readHeader() throws IOException {
    int available = link.poll();
    if (carried == 0 && available >= Call.HEADER_BYTES) {
      call.verify(link.window(), link.windowOffset());
      link.consume(Call.HEADER_BYTES);
      headerBytesDue = 0;
    } else if (available > 0 && collect(Call.HEADER_BYTES)) {
      call.verify(carry, 0);
      headerBytesDue = 0;
    }
    return available > 0;
  }

  private boolean reduce(Transfer transfer, Memory operand, long wanted) throws IOException {
    int elementBytes = call.type.byteSize();
    int available = link.poll();
    if (carried == 0 && available >= elementBytes) {
      int bytes = (int) Math.min(wanted, available & -elementBytes);
      if (bytes == available && sends.waitsFor(transfer, bytes) && link.writeOverWindow()) {
        combineAndSendBack(transfer, operand, bytes);
      } else {
        combine(transfer, operand, link.window(), link.windowOffset(), bytes);
      }
      link.consume(bytes);
    } else if (available > 0 && collect(elementBytes)) {
      combine(transfer, operand, carry, 0, elementBytes);
    }
    return available > 0;
  }

  /**
   * Puts the result where the peer's elements were. What shared memory costs is a cache line that
   * changes cores, and this uses each such line both ways.
   */
  private void combineAndSendBack(Transfer transfer, Memory operand, int bytes) throws IOException {
    for (int at = 0; at < bytes; at += Kernel.BLOCK_BYTES) {
      int run = Math.min(Kernel.BLOCK_BYTES, bytes - at);
      combine(transfer, operand, link.window(), link.windowOffset() + at, run);
      sends.writeUnflushed(run);
    }
    sends.run();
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
