package io.nuvec.distributed.release;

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

/**
 * Stands between ranks on loopback, and passes on only what a reader of wire version 1 knows of
 * each frame. Ranks of any release therefore agree on version 1, and all that they send is seen.
 */
public final class Tap implements AutoCloseable {
  static final byte[] MAGIC = HexFormat.of().parseHex("896e75766563d1570b3a9c64e2f81b47");
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final Function<Flow, Reader> readers;
  private final List<Closeable> sockets = new CopyOnWriteArrayList<>();
  private final List<Flow> flows = new CopyOnWriteArrayList<>();
  private volatile boolean closed;

  /** Knows the frames that follow the greeting in one flow. */
  public interface Reader {
    /** Takes the fields of the next frame. */
    void read(Fields frame) throws IOException;

    /** Whether the frames have ended, and the rest is the data of calls. */
    default boolean isDone() {
      return false;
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
      Fields greeting = readFrame(in);
      Flow flow = Flow.greeted(greeting, dialled);
      flows.add(flow);
      out.write(MAGIC);
      out.write(frame(greeting.taken()));
      for (Reader reader = readers.apply(flow); !reader.isDone(); ) {
        Fields frame = readFrame(in);
        reader.read(frame);
        flow.addFrame(frame.toString());
        out.write(frame(frame.taken()));
      }
      byte[] data = new byte[1 << 16];
      for (int count = in.read(data); count >= 0; count = in.read(data)) {
        flow.addData(data, count);
        out.write(data, 0, count);
      }
    } finally {
      to.shutdownOutput();
    }
  }

  static Fields readFrame(DataInputStream in) throws IOException {
    int length = Character.reverseBytes(in.readChar());
    if ((length ^ Character.reverseBytes(in.readChar())) != 0xffff) {
      throw new AssertionError("a frame's length is not followed by its complement");
    }
    return new Fields(in.readNBytes(length));
  }

  static byte[] frame(byte[] content) {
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
