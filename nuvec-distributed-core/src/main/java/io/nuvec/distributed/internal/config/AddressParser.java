package io.nuvec.distributed.internal.config;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code host:port}, without asking a name server. */
public final class AddressParser {
  private static final int LAST_PORT = 65_535;
  private static final int LONGEST_HOST = 253;
  private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[[^\\]]*]|[^:]*):([^:]*)");
  private static final Pattern NAME = Pattern.compile("(?!.*\\.\\.)[a-z0-9_][a-z0-9_.-]*");
  private static final Pattern DIGITS_AND_DOTS = Pattern.compile("[0-9.]+");
  private static final Pattern IPV6 = Pattern.compile("\\[?([0-9a-fA-F:.]+)(%[\\w.-]+)?]?");

  private AddressParser() {}

  static HostPort parse(String written, Position position) {
    String text = UserText.strip(written);
    String quoted = UserText.quote(text);
    Matcher parts = HOST_AND_PORT.matcher(text);
    if (text.contains("://")) {
      throw position.error(quoted + " is a URL. Write only host:port.");
    }
    if (!parts.matches() && !text.startsWith("[") && text.contains(":")) {
      throw position.error(
          quoted
              + " has several colons. Write host:port, or for IPv6 brackets, as in [::1]:32323.");
    }
    if (!parts.matches() || parts.group(2).isEmpty()) {
      throw position.error(quoted + " has no port. Write host:port, as in 10.0.0.1:32323.");
    }
    int port = port(parts.group(2), text, position);
    return new HostPort(host(parts.group(1), position), port);
  }

  /** The port in an address, which may be 0. */
  static int port(String written, String address, Position position) {
    String port = UserText.strip(written);
    if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > LAST_PORT) {
      throw position.error(
          "%s has a bad port. Use a number from 1 to %s.", UserText.quote(address), LAST_PORT);
    }
    return Integer.parseInt(port);
  }

  /** An address that other ranks dial, and whose port therefore cannot be left to the system. */
  static HostPort withFixedPort(SettingValue value) {
    HostPort address = parse(value.text(), value);
    if (address.port() == 0) {
      throw value.error("no rank could dial port 0. Give a fixed port.");
    }
    return address;
  }

  /** Refuses a coordinator's address that says only "every interface", unless this is rank 0. */
  static void requireDialable(SettingValue coordinator, int rank) {
    if (rank != 0 && withFixedPort(coordinator).isWildcard()) {
      throw coordinator.error(
          "rank " + rank + " cannot dial that. Give an address at which it can reach rank 0.");
    }
  }

  /** Reads {@code host} or {@code host:port}. Without a port, the result has port 0. */
  static HostPort withOptionalPort(String text, Position position) {
    return hasPort(text) || text.contains("://")
        ? parse(text, position)
        : new HostPort(host(text, position), 0);
  }

  static HostPort withOptionalPort(SettingValue value) {
    return withOptionalPort(value.text(), value);
  }

  /** Whether a port follows the host, as opposed to the colons of a bare IPv6 address. */
  static boolean hasPort(String text) {
    return HOST_AND_PORT.matcher(text).matches();
  }

  /** A name in lower case, or a literal without brackets. */
  static String host(String written, Position position) {
    String text = UserText.strip(written);
    return checkedHost(text)
        .orElseThrow(
            () ->
                position.error(
                    UserText.quote(text)
                        + " is not a host. Give a name or an IP address, such as node1 or"
                        + " 10.0.0.1."));
  }

  /** The IP address that this text spells out, if it is not a name. */
  public static Optional<InetAddress> literal(String written) {
    return checkedHost(UserText.strip(written))
        .flatMap(
            host ->
                host.contains(":")
                    ? ipv6(host)
                    : isIpv4(host) ? ipv6("::ffff:" + host) : Optional.empty());
  }

  /** One spelling for addresses that are surely the same. */
  static HostPort canonical(HostPort address) {
    String host = address.host();
    if (host.contains(":") && !host.contains("%")) {
      host = ipv6(host).map(InetAddress::getHostAddress).orElse(host);
    }
    return new HostPort(host.equals("localhost") ? "127.0.0.1" : host, address.port());
  }

  private static Optional<String> checkedHost(String text) {
    if (text.length() > LONGEST_HOST) {
      return Optional.empty();
    }
    Matcher literal = IPV6.matcher(text);
    if (text.contains(":") && literal.matches()) {
      String address = UserText.lowerCase(literal.group(1));
      String zone = Optional.ofNullable(literal.group(2)).orElse("");
      return ipv6(address).map(parsed -> parsed.isAnyLocalAddress() ? "::" : address + zone);
    }
    String name = UserText.lowerCase(text);
    boolean valid =
        DIGITS_AND_DOTS.matcher(name).matches() ? isIpv4(name) : NAME.matcher(name).matches();
    return valid ? Optional.of(name) : Optional.empty();
  }

  /** Leading zeros are refused: C reads them as octal and Java as decimal. */
  private static boolean isIpv4(String text) {
    String[] parts = text.split("\\.", -1);
    return parts.length == 4
        && Arrays.stream(parts)
            .allMatch(part -> part.matches("0|[1-9]\\d{0,2}") && Integer.parseInt(part) <= 255);
  }

  /** An IPv4-mapped address comes back as plain IPv4. */
  @SuppressWarnings("AddressSelection") // In brackets it is parsed as a literal, never looked up.
  private static Optional<InetAddress> ipv6(String literal) {
    try {
      return Optional.of(InetAddress.getByName("[" + literal + "]"));
    } catch (UnknownHostException e) {
      return Optional.empty();
    }
  }
}
