package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.AddressParser;
import io.nuvec.distributed.internal.config.HostPort;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Finds ports for ranks on this machine. They lie below the range that systems use for outgoing
 * connections, which could otherwise take one between now and the moment its rank binds it.
 */
public final class FreePorts {
  private static final int FIRST = 10_000;
  private static final int COUNT = 22_000;
  private static final AtomicInteger cursor =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(COUNT));
  private static final boolean BINDS_OVERLAP = !System.getProperty("os.name").equals("Linux");

  /** Tries one bind, and returns why it failed. */
  interface Binder {
    Optional<IOException> tryBind(InetAddress address, int port);
  }

  private FreePorts() {}

  /** A port that is free on loopback, and that this process has not handed out lately. */
  public static int next() {
    for (int tried = 0; tried < COUNT; tried++) {
      int port = FIRST + Math.floorMod(cursor.getAndIncrement(), COUNT);
      if (whyNotFree(InetAddress.getLoopbackAddress(), port).isEmpty()) {
        return port;
      }
    }
    throw new IllegalStateException("no free port from " + FIRST + " to " + (FIRST + COUNT - 1));
  }

  /** Loopback addresses for a ring: {@code addressesPerRank} for each of {@code size} ranks. */
  public static List<List<HostPort>> ring(int size, int addressesPerRank) {
    return Stream.generate(
            () ->
                Stream.generate(() -> new HostPort("127.0.0.1", next()))
                    .limit(addressesPerRank)
                    .toList())
        .limit(size)
        .toList();
  }

  /**
   * Why a rank could not have this address to itself, if it could not. This binds without
   * listening, so a peer that is already dialling is not misled.
   */
  public static Optional<IOException> whyNotFree(InetAddress address, int port) {
    return whyNotFree(address, port, BINDS_OVERLAP, FreePorts::tryBind);
  }

  /**
   * @param bindsOverlap whether, as on macOS and the BSDs, {@code SO_REUSEADDR} lets one socket
   *     bind a single address while another listens on all. There each must be tried.
   */
  static Optional<IOException> whyNotFree(
      InetAddress address, int port, boolean bindsOverlap, Binder binder) {
    Stream<InetAddress> overlapping =
        bindsOverlap && port != 0 ? overlapping(address) : Stream.empty();
    return binder
        .tryBind(address, port)
        .or(
            () ->
                overlapping
                    .filter(other -> binder.tryBind(other, 0).isEmpty())
                    .flatMap(other -> binder.tryBind(other, port).stream())
                    .findFirst());
  }

  private static Stream<InetAddress> overlapping(InetAddress address) {
    Stream<InetAddress> wildcards =
        Stream.of("0.0.0.0", "::").flatMap(text -> AddressParser.literal(text).stream());
    try {
      return address.isAnyLocalAddress()
          ? Stream.concat(wildcards, LocalAddress.all().stream().map(LocalAddress::address))
          : wildcards;
    } catch (SocketException noInterfaces) {
      return wildcards;
    }
  }

  private static Optional<IOException> tryBind(InetAddress address, int port) {
    // A socket of both families would not collide, on the BSDs, with a listener of IPv4 alone.
    try (SocketChannel socket =
        address instanceof Inet4Address && BINDS_OVERLAP
            ? SocketChannel.open(StandardProtocolFamily.INET)
            : SocketChannel.open()) {
      socket.setOption(StandardSocketOptions.SO_REUSEADDR, true);
      socket.bind(new InetSocketAddress(address, port));
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(e);
    } catch (UnsupportedAddressTypeException e) {
      return Optional.of(new SocketException("IPv6 is off in this JVM"));
    }
  }
}
