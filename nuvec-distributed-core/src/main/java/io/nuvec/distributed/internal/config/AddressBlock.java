package io.nuvec.distributed.internal.config;

import java.math.BigInteger;
import java.net.InetAddress;

/** A CIDR block, such as {@code 10.0.0.0/8}. */
public record AddressBlock(InetAddress base, int prefixBits) {
  static AddressBlock parse(String text, Position position) {
    String[] parts = text.split("/", -1);
    InetAddress base = AddressParser.literal(parts[0]).orElse(null);
    if (base == null
        || parts.length != 2
        || !parts[1].matches("\\d{1,3}")
        || Integer.parseInt(parts[1]) > bitsOf(base)) {
      throw position.error("that is not a CIDR block. Write it as in 10.0.0.0/8 or fd00::/64.");
    }
    return new AddressBlock(base, Integer.parseInt(parts[1]));
  }

  public boolean contains(InetAddress address) {
    return bitsOf(address) == bitsOf(base) && prefixOf(address).equals(prefixOf(base));
  }

  private BigInteger prefixOf(InetAddress address) {
    return new BigInteger(1, address.getAddress()).shiftRight(bitsOf(address) - prefixBits);
  }

  private static int bitsOf(InetAddress address) {
    return address.getAddress().length * Byte.SIZE;
  }
}
