package io.nuvec.distributed.internal.config;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The setting {@code ring.advertise}, checked. With neither a host nor a block, it gives only a
 * port.
 *
 * @param host an IP address, or the name of a host or of a network interface
 * @param port 0 if none was given
 */
public record Advertise(
    SettingValue source, @Nullable String host, @Nullable AddressBlock block, int port) {
  private static final Pattern BLOCK_AND_PORT = Pattern.compile("([^/]*/[^:/]*)?(:[^:/]*)?");

  static Advertise parse(SettingValue value) {
    Matcher parts = BLOCK_AND_PORT.matcher(value.text());
    if (!value.text().isEmpty() && parts.matches()) {
      String block = parts.group(1);
      String port = parts.group(2);
      return new Advertise(
          value,
          null,
          block == null ? null : AddressBlock.parse(block, value),
          port == null ? 0 : AddressParser.port(port.substring(1), value.text(), value));
    }
    HostPort address = AddressParser.withOptionalPort(value);
    if (address.isWildcard()) {
      throw value.error(
          "no rank could dial that. Give this rank's address, name or interface. To listen on"
              + " every interface, set %s.",
          Setting.RING_LISTEN.property());
    }
    return new Advertise(value, address.host(), null, address.port());
  }
}
