package io.nuvec.distributed.wire;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** Stands between ranks on loopback, passes on every byte, and notes what they send. */
public final class Tap implements AutoCloseable {
  static final byte[] MAGIC = HexFormat.of().parseHex("896e75766563d1570b3a9c64e2f81b47");

  /** In place of a data frame's length, the answer to a goodbye. */
  private static final int NO_MORE_DATA = Integer.MAX_VALUE;

  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final Function<Flow, Reader> readers;
  private final List<Closeable> sockets = new CopyOnWriteArrayList<>();
  private final List<Flow> flows = new CopyOnWriteArrayList<>();
  private final List<Frame> frames = new CopyOnWriteArrayList<>();
  private volatile boolean closed;

  /** A frame after the greeting, as its {@link Reader} shows it. */
  public record Frame(Flow flow, String text) {}

  /** What a flow carries next. */
  public enum Next {
    FRAME,
    DATA,
    /** The bytes that wake a rank whose data goes through shared memory. */
    WAKE_UPS
  }

  /** Knows the frames that follow the greeting in one flow. */
  public interface Reader {
    /** Takes the fields of the next frame. */
    void read(Fields frame) throws IOException;

    default Next next() {
      return Next.FRAME;
    }
  }

  public Tap(Function<Flow, Reader> readers) {
    this.readers = readers;
  }

  /** A new port that leads to this one. */
  public int before(int port) {
    try {
      ServerSocket server = new ServerSocket(0, 50, LOOPBACK);
      sockets.add(server);
      inBackground(
          () -> {
            while (!closed) {
              Socket dialler = server.accept();
              inBackground(() -> relay(dialler, port));
            }
          });
      return server.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Each direction of each connection that has greeted, ordered by name. */
  public List<Flow> flows() {
    return flows.stream().sorted((one, other) -> one.name().compareTo(other.name())).toList();
  }

  /** The frames of all flows, in the order in which they passed. */
  public List<Frame> frames() {
    return List.copyOf(frames);
  }

  @Override
  public void close() throws IOException {
    closed = true;
    for (Closeable socket : sockets) {
      socket.close();
    }
  }

  private void relay(Socket dialler, int port) throws IOException, InterruptedException {
    sockets.add(dialler);
    Socket listener = connect(port);
    sockets.add(listener);
    inBackground(() -> pass(listener, dialler, false));
    pass(dialler, listener, true);
  }

  /** Waits for the rank, since a connection that is accepted and closed would look like MLX. */
  private Socket connect(int port) throws IOException, InterruptedException {
    while (true) {
      try {
        return new Socket(LOOPBACK, port);
      } catch (ConnectException e) {
        if (closed) {
          throw e;
        }
        Thread.sleep(5);
      }
    }
  }

  private void pass(Socket from, Socket to, boolean dialled) throws IOException {
    try {
      to.setTcpNoDelay(true);
      DataInputStream in = new DataInputStream(from.getInputStream());
      OutputStream out = to.getOutputStream();
      if (!Arrays.equals(in.readNBytes(MAGIC.length), MAGIC)) {
        return;
      }
      byte[] greeting = readGreeting(in);
      Flow flow = new Flow(new Fields(greeting), dialled);
      flows.add(flow);
      out.write(MAGIC);
      out.write(frameGreeting(greeting));
      Reader reader = readers.apply(flow);
      while (reader.next() == Next.FRAME) {
        byte[] content = readFrame(in);
        Fields fields = new Fields(content);
        reader.read(fields);
        frames.add(new Frame(flow, fields.toString()));
        out.write(frame(content));
      }
      if (reader.next() == Next.DATA) {
        passData(in, out, flow);
      }
      in.transferTo(out);
    } finally {
      to.shutdownOutput();
    }
  }

  /** Notes the data without its frames, whose lengths and keep-alives depend on timing. */
  private static void passData(DataInputStream in, OutputStream out, Flow flow) throws IOException {
    while (true) {
      byte[] prefix = new byte[Long.BYTES];
      in.readFully(prefix);
      ByteBuffer halves = ByteBuffer.wrap(prefix).order(LITTLE_ENDIAN);
      int length = halves.getInt(Integer.BYTES);
      if (halves.getInt(0) != ~length) {
        throw new AssertionError("a data frame's length does not follow its complement");
      }
      out.write(prefix);
      if (length == NO_MORE_DATA) {
        return;
      }
      // Piece by piece, as the rest of a frame may wait for an answer to its start.
      byte[] piece = new byte[Math.min(length, 1 << 16)];
      while (length > 0) {
        int count = in.read(piece, 0, Math.min(length, piece.length));
        if (count < 0) {
          return;
        }
        flow.addData(piece, count);
        out.write(piece, 0, count);
        length -= count;
      }
    }
  }

  static byte[] readFrame(DataInputStream in) throws IOException {
    int complement = Integer.reverseBytes(in.readInt());
    int length = Integer.reverseBytes(in.readInt());
    if (complement != ~length) {
      throw new AssertionError("a frame's length does not follow its complement");
    }
    byte[] content = new byte[length];
    in.readFully(content);
    return content;
  }

  static byte[] frame(byte[] message) {
    ByteBuffer frame = ByteBuffer.allocate(8 + message.length).order(LITTLE_ENDIAN);
    return frame.putInt(~message.length).putInt(message.length).put(message).array();
  }

  static byte[] readGreeting(DataInputStream in) throws IOException {
    int length = Character.reverseBytes(in.readChar());
    if ((length ^ Character.reverseBytes(in.readChar())) != 0xffff) {
      throw new AssertionError("a greeting's length is not followed by its complement");
    }
    byte[] content = new byte[length];
    in.readFully(content);
    return content;
  }

  static byte[] frameGreeting(byte[] content) {
    ByteBuffer frame = ByteBuffer.allocate(4 + content.length).order(LITTLE_ENDIAN);
    return frame
        .putChar((char) content.length)
        .putChar((char) ~content.length)
        .put(content)
        .array();
  }

  private interface Work {
    void run() throws IOException, InterruptedException;
  }

  private static void inBackground(Work work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException | InterruptedException ended) {
                // Every connection ends this way. One that ends early shows in the transcript.
              }
            },
            "tap");
    thread.setDaemon(true);
    thread.start();
  }
}
