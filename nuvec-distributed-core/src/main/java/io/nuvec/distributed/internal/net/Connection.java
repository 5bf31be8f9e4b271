package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Messages over a non-blocking socket, encrypted if it began with a handshake. It reads no byte
 * past the message asked for, so the socket can go on as a data link. One thread at a time.
 */
public final class Connection implements Closeable {
  public static final int LONGEST_MESSAGE = 16 << 20;

  /** The limit until the handshake is over. */
  private static final int LONGEST_FROM_A_STRANGER = 16 << 10;

  /** The most memory that is taken for a message before any of its bytes has come. */
  private static final int FIRST_BUFFER = 1024;

  private static final int MOST_UNSENT_MESSAGES = 8192;

  private final SocketChannel channel;
  private final ByteBuffer prefix = littleEndian(FrameLength.WIDE_BYTES);
  private final Deque<ByteBuffer> unsent = new ArrayDeque<>();
  private int longestFrame = LONGEST_FROM_A_STRANGER;
  private int frameLength;
  private @Nullable ByteBuffer body;
  private @Nullable Ciphers ciphers;
  private @Nullable Greeting greeting;
  private @Nullable Secret secret;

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
    // Before encrypting, which spends a nonce.
    if (message.length > LONGEST_MESSAGE) {
      throw tooLong(message.length, LONGEST_MESSAGE);
    }
    byte[] payload = ciphers == null ? message : ciphers.sending().seal(message);
    ByteBuffer frame = littleEndian(FrameLength.WIDE_BYTES + payload.length);
    enqueue(frame.putLong(FrameLength.encodeWide(payload.length)).put(payload));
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
      if (!readPrefix()) {
        return null;
      }
      body = ByteBuffer.allocate(Math.min(frameLength, FIRST_BUFFER));
    }
    while (fill(body) && body.capacity() < frameLength) {
      body = ByteBuffer.allocate(Math.min(frameLength, 2 * body.capacity())).put(body.flip());
    }
    if (body.position() < frameLength) {
      return null;
    }
    byte[] payload = new byte[frameLength];
    body.get(0, payload);
    body = null;
    prefix.clear();
    return new Decoder(ciphers == null ? payload : ciphers.receiving().open(payload));
  }

  /** Null unless there was a handshake. Whoever takes the socket over goes on with these. */
  public @Nullable Ciphers ciphers() {
    return ciphers;
  }

  /** In an elastic group, the secret that both ends have proved. */
  public @Nullable Secret secret() {
    return secret;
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

  InetAddress remoteAddress() {
    return channel.socket().getInetAddress();
  }

  void proved(Secret shared) {
    secret = shared;
  }

  void secure(Ciphers agreed) {
    ciphers = agreed;
  }

  /** The handshake is over, so the peer may send messages of any length. */
  void admit() {
    longestFrame = LONGEST_MESSAGE + CipherState.TAG_BYTES;
  }

  void sendGreeting(byte[] own) throws IOException {
    ByteBuffer opening = littleEndian(Greeting.MAGIC_BYTES + FrameLength.BYTES + own.length);
    enqueue(opening.put(Greeting.magic()).putInt(FrameLength.encode(own.length)).put(own));
  }

  /** Reads what has arrived; true once the buffer is full. */
  boolean fill(ByteBuffer buffer) throws IOException {
    if (buffer.hasRemaining() && channel.read(buffer) < 0) {
      throw Sockets.ended();
    }
    return !buffer.hasRemaining();
  }

  private boolean readPrefix() throws IOException {
    boolean wide = greeting != null;
    if (!fill(prefix.limit(wide ? FrameLength.WIDE_BYTES : FrameLength.BYTES))) {
      return false;
    }
    frameLength =
        wide ? FrameLength.decodeWide(prefix.getLong(0)) : FrameLength.decode(prefix.getInt(0));
    if (frameLength > longestFrame) {
      throw tooLong(frameLength, longestFrame);
    }
    return true;
  }

  private void enqueue(ByteBuffer frame) throws IOException {
    if (unsent.size() >= MOST_UNSENT_MESSAGES) {
      throw new IOException("the peer has stopped reading");
    }
    unsent.add(frame.flip());
    flush();
  }

  private static ProtocolException tooLong(int length, int limit) {
    return new ProtocolException("a message has " + length + " bytes, and the limit is " + limit);
  }

  private static ByteBuffer littleEndian(int capacity) {
    return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
  }
}
