package io.nuvec.distributed.state;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Broadcasts parts in pieces, so that all who need one get it at once, in little memory. A member
 * that has the part passes the pieces on, and drops them.
 */
final class Transfer {
  /** Small enough to stay in the cache for its digest, and large enough to hide a round trip. */
  static final int PIECE_BYTES = 4 << 20;

  private final Group group;
  private final int source;
  private final byte[] piece = new byte[PIECE_BYTES];

  /** Kept, since a part's own code stands between its stream and us, and may wrap or swallow it. */
  private @Nullable DistributedException failure;

  Transfer(Group group, int source) {
    this.group = group;
    this.source = source;
  }

  /** Returns the digest of this member's part afterwards. It is a collective. */
  Digest move(Part part, boolean overwrite) {
    return part instanceof BufferPart buffer
        ? moveBuffer(buffer, overwrite)
        : moveStream(part, overwrite);
  }

  private Digest moveBuffer(BufferPart part, boolean overwrite) {
    Digest digest = new Digest();
    TypedBuffer bin =
        TypedBuffer.wrap(ByteBuffer.wrap(piece).order(ByteOrder.LITTLE_ENDIAN), part.dtype());
    boolean inPlace = overwrite || group.rank() == source;
    for (long at = 0; at < part.bytes(); at += PIECE_BYTES) {
      BufferPart own = part.piece(at, PIECE_BYTES);
      group.broadcast(inPlace ? own.buffer() : bin.slice(0, own.buffer().count()), source);
      own.save(digest);
    }
    return digest;
  }

  private Digest moveStream(Part part, boolean overwrite) {
    try {
      if (group.rank() == source) {
        Sender sender = new Sender();
        part.save(sender);
        sender.send();
      } else {
        Receiver receiver = new Receiver();
        if (overwrite) {
          part.load(receiver);
        }
        receiver.drain();
      }
    } catch (IllegalStateException e) {
      throw failure == null ? e : failure;
    }
    return part.digest();
  }

  /** Returns the source's length. A piece that is not full ends the stream. */
  private int broadcastPiece(int length) {
    try {
      int[] announced = {length};
      group.broadcast(TypedBuffer.of(announced), source);
      group.broadcast(TypedBuffer.of(piece).slice(0, announced[0]), source);
      return announced[0];
    } catch (DistributedException e) {
      failure = e;
      throw e;
    }
  }

  private final class Sender extends OutputStream {
    private int filled;

    @Override
    public void write(int value) {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] data, int offset, int length) {
      for (int done = 0; done < length; ) {
        int run = Math.min(length - done, PIECE_BYTES - filled);
        System.arraycopy(data, offset + done, piece, filled, run);
        done += run;
        filled += run;
        if (filled == PIECE_BYTES) {
          send();
        }
      }
    }

    void send() {
      broadcastPiece(filled);
      filled = 0;
    }
  }

  private final class Receiver extends InputStream {
    private int position = PIECE_BYTES;
    private int limit = PIECE_BYTES;

    @Override
    public int read() {
      return available() == 0 ? -1 : Byte.toUnsignedInt(piece[position++]);
    }

    @Override
    public int read(byte[] data, int offset, int length) {
      int run = Math.min(length, available());
      System.arraycopy(piece, position, data, offset, run);
      position += run;
      return run == 0 && length > 0 ? -1 : run;
    }

    /** Is 0 only at the end, as for a file. */
    @Override
    public int available() {
      if (position == PIECE_BYTES) {
        limit = broadcastPiece(0);
        position = 0;
      }
      return limit - position;
    }

    void drain() {
      while (available() > 0) {
        position = limit;
      }
    }
  }
}
