package io.nuvec.distributed.support;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.FrameLength;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Purpose.Role;
import io.nuvec.distributed.internal.net.Sockets;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/** Stands on loopback before one rank's address, and can damage what passes on the nuvec wire. */
@SuppressWarnings({
  "EnumOrdinal", // The wire format fixes the order of roles.
  "FutureReturnValueIgnored" // Its threads end with their sockets, and have nothing to say.
})
public final class Proxy implements AutoCloseable {
  private static final int MAGIC_BYTES = 16;
  private static final int ROLE_IN_GREETING = 8;
  private static final int MOST_RECORDED = 8192;

  private final HostPort target;
  private final ServerSocket server;
  private final List<Route> routes = new CopyOnWriteArrayList<>();
  private final List<Role> greeted = new CopyOnWriteArrayList<>();
  private Set<Role> altered = Set.of();
  private int toSkip;
  private volatile boolean contentOnly;
  private UnaryOperator<byte[]> change;

  public Proxy(HostPort target) throws IOException {
    this.target = target;
    server = new ServerSocket(FreePorts.next(), 50, InetAddress.getLoopbackAddress());
    Ranks.start(this::accept);
  }

  /** The hosts as a rank must see them to reach the target through this proxy. */
  public List<List<HostPort>> reroute(List<List<HostPort>> hosts) {
    return hosts.stream()
        .map(own -> own.stream().map(one -> one.equals(target) ? address() : one).toList())
        .toList();
  }

  public HostPort address() {
    return new HostPort("127.0.0.1", server.getLocalPort());
  }

  public static UnaryOperator<byte[]> flipBit(int bit) {
    return bytes -> {
      bytes[Math.floorMod(bit / 8, bytes.length)] ^= (byte) (1 << (bit & 7));
      return bytes;
    };
  }

  public static byte[] repeat(byte[] bytes) {
    return ByteBuffer.allocate(2 * bytes.length).put(bytes).put(bytes).array();
  }

  public static byte[] frame(byte[] content) {
    ByteBuffer frame =
        ByteBuffer.allocate(FrameLength.WIDE_BYTES + content.length).order(ByteOrder.LITTLE_ENDIAN);
    return frame.putLong(FrameLength.encodeWide(content.length)).put(content).array();
  }

  /** As {@link #alter}, but a control frame's prefix is left out, and then made to fit. */
  public void alterContent(Set<Role> roles, int skipped, UnaryOperator<byte[]> how) {
    contentOnly = true;
    alter(roles, skipped, how);
  }

  /**
   * Changes one piece, in either direction: a control frame with its prefix, what a greeting or a
   * frame of a data connection holds, or a run of plain data.
   */
  public synchronized void alter(Set<Role> roles, int skipped, UnaryOperator<byte[]> how) {
    altered = roles;
    toSkip = skipped;
    change = how;
  }

  public void reset(Role role) throws IOException {
    for (Route route : routes) {
      if (route.role == role) {
        route.reset();
      }
    }
  }

  /** Lets nothing more through on the present connections, not even their end. */
  public void vanish() {
    routes.forEach(route -> route.vanished = true);
  }

  /** The same for the connections of one role. */
  public void vanish(Role role) {
    routes.stream().filter(route -> route.role == role).forEach(route -> route.vanished = true);
  }

  /** How many connections of a role it has carried. */
  public int greeted(Role role) {
    return Collections.frequency(greeted, role);
  }

  /** The first bytes that diallers have sent on the open connections of a role. */
  public List<byte[]> recorded(Role role) {
    return routes.stream()
        .filter(route -> route.role == role)
        .map(route -> route.record.toByteArray())
        .toList();
  }

  @Override
  public void close() throws IOException {
    server.close();
    routes.forEach(Route::close);
  }

  private Void accept() throws IOException {
    while (true) {
      Route route = new Route(server.accept());
      try {
        route.far.connect(new InetSocketAddress(target.host(), target.port()));
        route.far.setTcpNoDelay(true);
        route.near.setTcpNoDelay(true);
        routes.add(route);
        Ranks.start(() -> route.pump(route.near, route.far));
        Ranks.start(() -> route.pump(route.far, route.near));
      } catch (IOException e) {
        route.close();
      }
    }
  }

  private byte[] pass(Role role, byte[] piece) {
    return changeFor(role).apply(piece);
  }

  private synchronized UnaryOperator<byte[]> changeFor(Role role) {
    if (role == null || !altered.contains(role) || toSkip-- > 0) {
      return UnaryOperator.identity();
    }
    altered = Set.of();
    return change;
  }

  private final class Route {
    final Socket near;
    final Socket far = new Socket();
    final ByteArrayOutputStream record = new ByteArrayOutputStream();
    final AtomicInteger pumps = new AtomicInteger(2);
    volatile Role role;
    volatile boolean vanished;
    volatile boolean resetting;

    Route(Socket near) {
      this.near = near;
    }

    Void pump(Socket from, Socket to) {
      try {
        InputStream in = from.getInputStream();
        forward(in.readNBytes(MAGIC_BYTES), to);
        byte[] rest = in.readNBytes(FrameLength.BYTES);
        if (lengthIn(rest) >= 0) {
          byte[] greeting = in.readNBytes(lengthIn(rest));
          if (role == null && greeting.length > ROLE_IN_GREETING) {
            role = Role.values()[greeting[ROLE_IN_GREETING]];
            greeted.add(role);
          }
          greeting = pass(role, greeting);
          forward(
              join(
                  littleEndian(rest).putInt(FrameLength.encode(greeting.length)).array(), greeting),
              to);
          rest = pumpFrames(in, to);
        }
        for (byte[] start = rest; start.length > 0; start = in.readNBytes(1)) {
          forward(pass(role, join(start, in.readNBytes(in.available()))), to);
        }
      } catch (IOException e) {
        // One end is gone, which the other hears of below.
      }
      finish(to);
      return null;
    }

    /** Never changes a keep-alive. Returns what follows the frames. */
    private byte[] pumpFrames(InputStream in, Socket to) throws IOException {
      while (true) {
        byte[] prefix = in.readNBytes(FrameLength.WIDE_BYTES);
        int length = wideLengthIn(prefix);
        if (length < 0 || length == Integer.MAX_VALUE) {
          return prefix;
        }
        byte[] content = in.readNBytes(length);
        if (length == 0) {
          forward(prefix, to);
        } else if (role == Role.DATA || contentOnly) {
          forward(frame(pass(role, content)), to);
        } else {
          forward(pass(role, frame(content)), to);
        }
      }
    }

    private static int wideLengthIn(byte[] prefix) {
      try {
        return prefix.length < FrameLength.WIDE_BYTES
            ? -1
            : FrameLength.decodeWide(littleEndian(prefix).getLong());
      } catch (IOException none) {
        return -1;
      }
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
      return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    void reset() throws IOException {
      resetting = true;
      near.setSoLinger(true, 0);
      far.setSoLinger(true, 0);
      close();
    }

    void close() {
      Sockets.closeQuietly(near);
      Sockets.closeQuietly(far);
      routes.remove(this);
    }

    private void forward(byte[] bytes, Socket to) throws IOException {
      if (to.equals(far) && record.size() < MOST_RECORDED) {
        record.writeBytes(bytes);
      }
      if (!vanished) {
        to.getOutputStream().write(bytes);
      }
    }

    private void finish(Socket to) {
      if (vanished || resetting) {
        return;
      }
      Sockets.closeQuietly(to::shutdownOutput);
      if (pumps.decrementAndGet() == 0) {
        close();
      }
    }

    /** Negative where the bytes are no record's length. */
    private static int lengthIn(byte[] prefix) {
      if (prefix.length < FrameLength.BYTES) {
        return -1;
      }
      int word = littleEndian(prefix).getInt();
      int length = word & FrameLength.MAX;
      return FrameLength.encode(length) == word ? length : -1;
    }

    private static byte[] join(byte[] first, byte[] second) {
      return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
    }
  }
}
