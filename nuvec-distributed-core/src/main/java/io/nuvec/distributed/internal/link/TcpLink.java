package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.BufferMemory;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.net.Sockets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A link over one non-blocking socket. Small writes and heap arrays pass through a staging buffer;
 * large runs of direct memory go straight to and from the kernel.
 */
public final class TcpLink implements Link {
  /**
   * The most for one system call, so that a piece is still in the cache when it is used. It leaves
   * room for headers and tags.
   */
  private static final int PIECE = 4 * (PACKET + 128);

  /** Below this, a copy costs less than the system call that it may save. */
  private static final int WORTH_BYPASSING = 16 * 1024;

  private static final int READ_AHEAD = 1024 * 1024;

  private final SocketChannel channel;
  private final SocketCalls calls;
  private final boolean bare;
  private final BufferMemory outbound = BufferPool.take(PIECE);
  private final BufferMemory inbound;
  private final ByteBuffer outboundCursor = outbound.lend(0, PIECE);
  private int outboundStart;
  private int outboundEnd;
  private int inboundStart;
  private int inboundEnd;
  private @Nullable IOException end;
  private long received;
  private boolean closed;

  private TcpLink(SocketChannel channel, boolean bare) {
    this.channel = channel;
    calls = new SocketCalls(channel);
    this.bare = bare;
    inbound = BufferPool.take(bare ? READ_AHEAD : PIECE);
  }

  /** A link whose peer is watched, and told of a goodbye, on another connection. */
  public static TcpLink watched(SocketChannel channel) {
    return new TcpLink(channel, false);
  }

  /**
   * A link that is the only sign of its peer, as on MLX's wire.
   *
   * @param received what was already read from the channel
   * @param silenceLimit when keep-alive probes give up on the peer's host
   */
  public static TcpLink bare(SocketChannel channel, byte[] received, Duration silenceLimit) {
    TcpLink link = new TcpLink(channel, true);
    Memory.wrap(ByteBuffer.wrap(received)).copyTo(0, link.inbound, 0, received.length);
    link.inboundEnd = received.length;
    try {
      Sockets.keepAlive(channel, silenceLimit);
    } catch (IOException e) {
      link.end = e;
    }
    return link;
  }

  @Override
  public String transport() {
    return "tcp";
  }

  @Override
  public long write(Memory source, long offset, long bytes) throws IOException {
    if (end != null) {
      throw end;
    }
    // A long run goes in half pieces, so that the peer reads one while the next is written.
    int piece = bytes <= PIECE ? (int) bytes : PIECE / 2;
    if (bypasses(source, bytes)) {
      return writeBehindStaged((BufferMemory) source, offset, piece);
    }
    // Behind a partial flush the socket is full, and staging more would only copy needlessly.
    int count = outboundStart > 0 ? 0 : Math.min(piece, PIECE - outboundEnd);
    source.copyTo(offset, outbound, outboundEnd, count);
    outboundEnd += count;
    return count;
  }

  @Override
  public boolean flush() throws IOException {
    if (outboundStart < outboundEnd) {
      calls.write(staged());
      outboundStart = outboundCursor.position();
      if (outboundStart < outboundEnd) {
        return false;
      }
    }
    outboundStart = 0;
    outboundEnd = 0;
    return true;
  }

  @Override
  public int poll() throws IOException {
    return pollAtMost(PIECE);
  }

  /** As {@link #poll}, but takes no more than this from the kernel. */
  int pollAtMost(int bytes) throws IOException {
    if (inboundStart == inboundEnd) {
      inboundEnd = receive(inbound, 0, bytes);
      inboundStart = 0;
    }
    return inboundEnd - inboundStart;
  }

  @Override
  public Memory window() {
    return inbound;
  }

  @Override
  public long windowOffset() {
    return inboundStart;
  }

  @Override
  public void consume(int bytes) {
    inboundStart += bytes;
  }

  @Override
  public long read(Memory target, long offset, long bytes) throws IOException {
    if (inboundStart == inboundEnd && bypasses(target, bytes)) {
      return receive((BufferMemory) target, offset, (int) Math.min(bytes, PIECE));
    }
    return Link.super.read(target, offset, bytes);
  }

  /**
   * Buffers what has arrived, as far as there is room, to see whether the stream ends behind it.
   * Those bytes can still be read afterwards.
   *
   * @return why the stream ended, or null if it is not known to have
   */
  public @Nullable IOException readAhead() {
    if (inboundStart > 0) {
      // Runs no longer than the gap never overlap their target.
      for (int at = inboundStart; at < inboundEnd; at += inboundStart) {
        inbound.copyTo(at, inbound, at - inboundStart, Math.min(inboundStart, inboundEnd - at));
      }
      inboundEnd -= inboundStart;
      inboundStart = 0;
    }
    try {
      int read = 1;
      while (read > 0 && inboundEnd < inbound.size()) {
        read = receive(inbound, inboundEnd, (int) inbound.size() - inboundEnd);
        inboundEnd += read;
      }
    } catch (IOException e) {
      end = e;
    }
    return end;
  }

  public boolean hasUnread() {
    return inboundStart < inboundEnd;
  }

  /** Whether {@link #readAhead} has no room for more. */
  boolean isFull() {
    return inboundEnd == inbound.size();
  }

  /** The bytes taken from the kernel so far. */
  long received() {
    return received;
  }

  /** Drops what is unread, and has every later use throw this. */
  IOException fail(IOException cause) {
    inboundStart = inboundEnd;
    end = cause;
    return cause;
  }

  void endOutput() throws IOException {
    channel.shutdownOutput();
  }

  @Override
  public void prepareSleep(Sleeper sleeper, boolean reading, boolean writing) throws IOException {
    sleeper.wakeOn(
        channel, (reading ? SelectionKey.OP_READ : 0) | (writing ? SelectionKey.OP_WRITE : 0));
  }

  /** Closing with bytes unread would reset the connection and lose what is still to be sent. */
  @Override
  public boolean drain() throws IOException {
    endOutput();
    int read = channel.read(inbound.lend(0, PIECE));
    return read < 0 || (read == 0 && !bare);
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      Sockets.closeQuietly(channel);
      BufferPool.give(outbound);
      BufferPool.give(inbound);
    }
  }

  /** One system call for what is staged, such as a header, and the bytes behind it. */
  private int writeBehindStaged(BufferMemory source, long offset, int bytes) throws IOException {
    ByteBuffer cursor = source.lend(offset, bytes);
    int start = cursor.position();
    if (outboundStart == outboundEnd) {
      calls.write(cursor);
    } else {
      calls.write(staged(), cursor);
      outboundStart = outboundCursor.position();
    }
    int written = cursor.position() - start;
    source.takeBack(offset, cursor);
    return written;
  }

  private ByteBuffer staged() {
    return outboundCursor.limit(outboundEnd).position(outboundStart);
  }

  private int receive(BufferMemory target, long offset, int bytes) throws IOException {
    if (end != null) {
      throw end;
    }
    ByteBuffer cursor = target.lend(offset, bytes);
    int start = cursor.position();
    boolean open = calls.read(cursor);
    int read = cursor.position() - start;
    target.takeBack(offset, cursor);
    if (!open) {
      throw Sockets.ended();
    }
    received += read;
    return read;
  }

  static boolean bypasses(Memory memory, long bytes) {
    return bytes >= WORTH_BYPASSING && memory instanceof BufferMemory buffer && buffer.isDirect();
  }
}
