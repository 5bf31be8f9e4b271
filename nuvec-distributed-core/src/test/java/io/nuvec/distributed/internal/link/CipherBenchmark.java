package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.net.CipherState;
import io.nuvec.distributed.internal.net.Ciphers;
import io.nuvec.distributed.internal.net.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * What a free core gains, on a machine with too few cores to give two ranks one each. One link
 * sends 16 MiB through a socket that is connected to itself, and so seals, writes, reads and opens
 * as much as a rank does in a sum of that size.
 */
final class CipherBenchmark {
  private static final int BYTES = 16 << 20;
  private static final int TURNS = 61;

  private final ByteBuffer sent = ByteBuffer.allocateDirect(BYTES);
  private final ByteBuffer received = ByteBuffer.allocateDirect(BYTES);
  private final Random random = new Random(1);

  private CipherBenchmark() {
    byte[] bytes = new byte[BYTES];
    random.nextBytes(bytes);
    sent.put(0, bytes);
  }

  public static void main(String[] arguments) throws IOException {
    CipherBenchmark benchmark = new CipherBenchmark();
    List<Link> links =
        List.of(clear(), encrypted(task -> false), encrypted(CipherHelper.Cores.OTHERS));
    // The first pass warms up. The others have a ring's step within a host, and between hosts.
    for (int inFlight : new int[] {4 * Link.PACKET, 4 * Link.PACKET, 128 * Link.PACKET}) {
      double[][] millis = new double[links.size()][TURNS];
      for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < links.size(); i++) {
          int next = (turn + i) % links.size();
          millis[next][turn] = benchmark.millisOf(links.get(next), inFlight);
        }
      }
      System.out.printf(
          "%d KiB in flight: clear %s, encrypted %s, with a helper %s%n",
          inFlight / 1024, quartiles(millis[0]), quartiles(millis[1]), quartiles(millis[2]));
    }
    links.forEach(Link::close);
  }

  private double millisOf(Link link, int inFlight) throws IOException {
    for (int at = 0; at < BYTES; at += 4096) {
      sent.putLong(at, random.nextLong());
    }
    Memory source = Memory.wrap(sent);
    Memory target = Memory.wrap(received);
    long start = System.nanoTime();
    for (long written = 0, read = 0; read < BYTES; ) {
      written += link.write(source, written, Math.min(BYTES, read + inFlight) - written);
      link.flush();
      read += link.read(target, read, BYTES - read);
    }
    long nanos = System.nanoTime() - start;
    if (!received.equals(sent)) {
      throw new AssertionError("a wrong byte at " + received.mismatch(sent));
    }
    return nanos / 1e6;
  }

  private static String quartiles(double[] millis) {
    Arrays.sort(millis);
    return "%.1f ms (%.1f to %.1f)"
        .formatted(millis[TURNS / 2], millis[TURNS / 4], millis[3 * TURNS / 4]);
  }

  private static Link clear() throws IOException {
    SocketChannel channel = SocketChannel.open();
    channel.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    channel.connect(channel.getLocalAddress());
    Sockets.configure(channel);
    return new FramedLink(TcpLink.watched(channel));
  }

  private static Link encrypted(CipherHelper.Cores cores) throws IOException {
    Ciphers ciphers = new Ciphers(new CipherState(new byte[32]), new CipherState(new byte[32]));
    return new EncryptedLink(clear(), ciphers, cores);
  }
}
