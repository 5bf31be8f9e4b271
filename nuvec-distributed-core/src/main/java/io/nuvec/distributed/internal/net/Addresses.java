package io.nuvec.distributed.internal.net;

import java.io.IOException;
import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.UnknownHostException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What a host stands for on this machine. Each question is put to the system as an experiment that
 * sends no packet, since the text of its errors depends on the platform and the language.
 */
public final class Addresses {
  private static final Pattern LITERAL = Pattern.compile("[0-9.]+|.*:.*");
  private static final String IPV4_ONLY = "java.net.preferIPv4Stack";
  private static final int ANY_PORT = 9;

  private Addresses() {}

  /**
   * Every address of a name, in the order that the JVM prefers, or the one of a literal.
   *
   * @throws AddressException for a literal that this JVM cannot use
   */
  public static List<InetAddress> resolve(String host) throws IOException {
    List<InetAddress> addresses;
    try {
      addresses = Arrays.stream(InetAddress.getAllByName(host)).distinct().toList();
    } catch (UnknownHostException e) {
      UnknownHostException unknown = new UnknownHostException(whyUnknown(host));
      unknown.initCause(e);
      throw unknown;
    }
    if (isLiteral(host)) {
      requireUsable(addresses.get(0));
    }
    return addresses;
  }

  static boolean isLiteral(String host) {
    return LITERAL.matcher(host).matches();
  }

  /** Whether a socket can be bound to it. */
  static boolean isLocal(InetAddress address) throws IOException {
    try (SocketChannel probe = SocketChannel.open()) {
      requireUsable(address);
      probe.bind(new InetSocketAddress(address, 0));
      return true;
    } catch (BindException | AddressException e) {
      return false;
    }
  }

  /** Whether this machine would know where to send a packet for one of them. */
  public static boolean anyHasRoute(List<InetAddress> addresses) throws IOException {
    return routeTo(addresses).isPresent();
  }

  /** The local address from which a packet would leave, for the first of them that has a route. */
  static Optional<InetAddress> routeTo(List<InetAddress> addresses) throws IOException {
    for (InetAddress address : addresses) {
      DatagramChannel probe = DatagramChannel.open();
      try (probe) {
        probe.connect(new InetSocketAddress(address, ANY_PORT));
        return Optional.of(probe.socket().getLocalAddress());
      } catch (SocketException | UnsupportedAddressTypeException noRoute) {
        // The next may have one.
      }
    }
    return Optional.empty();
  }

  public static String describe(List<InetAddress> addresses) {
    return addresses.stream().map(InetAddress::getHostAddress).collect(Collectors.joining(", "));
  }

  /** Throws {@link AddressException} if this JVM can neither bind nor dial the address. */
  static void requireUsable(InetAddress address) throws IOException {
    if (!(address instanceof Inet6Address ipv6)) {
      return;
    }
    try {
      SocketChannel.open(StandardProtocolFamily.INET6).close();
    } catch (UnsupportedOperationException e) {
      throw Boolean.getBoolean(IPV4_ONLY)
          ? AddressException.permanent(
              "it is an IPv6 address, and -D" + IPV4_ONLY + "=true turns IPv6 off",
              "Remove that option, or give an IPv4 address")
          : AddressException.permanent(
              "it is an IPv6 address, and this machine has no IPv6", "Give an IPv4 address");
    }
    // Some systems choose an interface by themselves.
    if (ipv6.isLinkLocalAddress() && ipv6.getScopeId() == 0 && !anyHasRoute(List.of(ipv6))) {
      throw AddressException.permanent(
          "a link-local address needs a scope",
          "Add the interface of this machine that leads there, as in [fe80::1%eth0]:32323");
    }
  }

  private static String whyUnknown(String host) {
    int scope = host.indexOf('%');
    if (scope >= 0) {
      return "this machine has no interface " + host.substring(scope + 1) + " with IPv6";
    }
    return "the name %s does not resolve%s"
        .formatted(
            host,
            Boolean.getBoolean(IPV4_ONLY)
                ? " to an IPv4 address, and -D" + IPV4_ONLY + "=true hides any other"
                : "");
  }
}
