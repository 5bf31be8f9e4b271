package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.util.Decoder;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Messages of up to 64 KiB over a non-blocking socket, encrypted if the ranks have a key. It reads
 * no byte past the message asked for, so the socket can go on as a data link. One thread at a time.
 */
public final class Connection implements Closeable {
  private static final int MOST_UNSENT_MESSAGES = 8192;

  private final SocketChannel channel;
  private final ByteBuffer prefix = littleEndian(FrameLength.BYTES);
  private final Deque<ByteBuffer> unsent = new ArrayDeque<>();
  private @Nullable ByteBuffer body;
  private @Nullable Ciphers ciphers;
  private @Nullable Greeting greeting;

  Connection(SocketChannel channel) {
    this.channel = channel;
  }

  /** What the other end said of itself. */
  public Greeting greeting() {
    return Objects.requireNonNull(greeting);
  }

  public int peer() {
    return greeting().from();
  }

  public SocketChannel channel() {
    return channel;
  }

  /** Never blocks: what the socket does not take waits for {@link #flush}. */
  public void send(byte[] message) throws IOException {
    byte[] payload = ciphers == null ? message : ciphers.sending().seal(message);
    if (payload.length > FrameLength.MAX) {
      throw new ProtocolException("a message of " + payload.length + " bytes is too long");
    }
    ByteBuffer frame = littleEndian(FrameLength.BYTES + payload.length);
    sendRaw(frame.putInt(FrameLength.encode(payload.length)).put(payload).flip());
  }

  /** True once nothing is left unsent. */
  public boolean flush() throws IOException {
    for (ByteBuffer next = unsent.peek(); next != null; next = unsent.peek()) {
      channel.write(next);
      if (next.hasRemaining()) {
        return false;
      }
      unsent.remove();
    }
    return true;
  }

  /** The next message, or null if it has not all arrived. */
  public @Nullable Decoder poll() throws IOException {
    if (body == null) {
      if (!fill(prefix)) {
        return null;
      }
      body = ByteBuffer.allocate(FrameLength.decode(prefix.getInt(0)));
    }
    if (!fill(body)) {
      return null;
    }
    byte[] payload = new byte[body.capacity()];
    body.get(0, payload);
    body = null;
    prefix.clear();
    return new Decoder(ciphers == null ? payload : ciphers.receiving().open(payload));
  }

  /** Null unless the ranks have a key. Whoever takes the socket over goes on with these. */
  public @Nullable Ciphers ciphers() {
    return ciphers;
  }

  @Override
  public void close() {
    Sockets.closeQuietly(channel);
  }

  boolean greetedAs(int from, Purpose purpose) {
    return greeting != null && greeting.from() == from && greeting.purpose().equals(purpose);
  }

  void greeted(Greeting theirs) {
    greeting = theirs;
  }

  void secure(Ciphers agreed) {
    ciphers = agreed;
  }

  void sendRaw(ByteBuffer bytes) throws IOException {
    if (unsent.size() >= MOST_UNSENT_MESSAGES) {
      throw new IOException("the peer has stopped reading");
    }
    unsent.add(bytes);
    flush();
  }

  /** Reads what has arrived; true once the buffer is full. */
  boolean fill(ByteBuffer buffer) throws IOException {
    if (buffer.hasRemaining() && channel.read(buffer) < 0) {
      throw Sockets.ended();
    }
    return !buffer.hasRemaining();
  }

  private static ByteBuffer littleEndian(int capacity) {
    return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
  }
}
