package io.nuvec.distributed.internal.engine;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;

/** The sends on one link, in order. */
final class SendQueue extends TransferQueue {

  private boolean unflushed;

  SendQueue(Link link, CallContext call) {
    super(link, call);
  }

  /**
   * Writes past the queue, which must be empty, and returns how many of the bytes the link took.
   * Unless that is all and this {@link #isEmpty}, the caller must queue the rest.
   */
  long sendAtOnce(Memory source, long offset, long bytes) throws IOException {

    beginCall();
    if (headerBytesDue > 0) {
      writeHeader();
    }
    long taken = headerBytesDue == 0 && bytes > 0 ? link.write(source, offset, bytes) : 0;
    unflushed = !link.flush();
    return taken;
  }

  boolean isEmpty() {
    return first == null && !unflushed;
  }

  /** Whether the first send follows that receive, has kept up with it, and has this much to go. */
  boolean waitsFor(Transfer receive, int bytes) {
    Transfer transfer = first;
    return transfer != null
        && headerBytesDue == 0
        && transfer.leaderTicket == receive.ticket
        && transfer.done == receive.done
        && transfer.bytes - transfer.done >= bytes;
  }

  /** Writes more of the first send, and leaves the flush to the next turn. */
  void writeUnflushed(int bytes) throws IOException {
    write(requireNonNull(first), bytes);
    unflushed = true;
  }

  /** Whether only the peer holds up the first send. */
  boolean awaitsRoom() {
    Transfer transfer = first;
    return unflushed || (transfer != null && (transfer.bytes == 0 || transfer.allowance() > 0));
  }

  /** Writes one piece at most. True if anything moved. */
  @Override
  public boolean run() throws IOException {
    boolean moved = false;
    Transfer transfer = first;
    if (transfer != null) {
      long allowance = transfer.allowance();
      if (headerBytesDue > 0 && (allowance > 0 || transfer.bytes == 0)) {
        moved = writeHeader();
      }
      if (headerBytesDue == 0) {
        if (allowance > 0) {
          moved |= write(transfer, allowance);
        }
        if (transfer.done == transfer.bytes) {
          first = transfer.retire();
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

  private boolean write(Transfer transfer, long allowance) throws IOException {
    long from = transfer.offset + transfer.done;
    long taken = link.write(transfer.memory, from, allowance);
    if (transfer.copy != null) {
      transfer.memory.copyTo(from, transfer.copy, transfer.copyOffset + transfer.done, taken);
    }
    transfer.done += taken;
    return taken > 0;
  }

  private boolean writeHeader() throws IOException {
    long taken = link.write(call.outgoing, call.headerBytes - headerBytesDue, headerBytesDue);
    headerBytesDue -= (int) taken;
    return taken > 0;
  }
}
