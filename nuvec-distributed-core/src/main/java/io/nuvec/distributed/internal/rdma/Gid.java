package io.nuvec.distributed.internal.rdma;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** An IPv4-mapped GID, {@code ::ffff:a.b.c.d}: the only kind that we use. */
public record Gid(int ipv4) {
  private static final long MAPPED = 0xffffL << Integer.SIZE;

  /** The GID at the start of a buffer, if it is of this kind. */
  static Optional<Gid> read(ByteBuffer raw) {
    ByteBuffer bytes = raw.duplicate().order(ByteOrder.BIG_ENDIAN);
    Gid gid = new Gid(bytes.getInt(Abi.GID_SIZE - Integer.BYTES));
    boolean mapped = bytes.getLong(0) == 0 && bytes.getLong(Long.BYTES) == gid.lowHalf();
    return mapped && gid.ipv4 != 0 ? Optional.of(gid) : Optional.empty();
  }

  void write(ByteBuffer raw, int at) {
    raw.duplicate().order(ByteOrder.BIG_ENDIAN).putLong(at, 0).putLong(at + Long.BYTES, lowHalf());
  }

  public Inet4Address address() {
    try {
      return (Inet4Address)
          InetAddress.getByAddress(ByteBuffer.allocate(Integer.BYTES).putInt(ipv4).array());
    } catch (UnknownHostException e) {
      throw new AssertionError("four bytes are an address", e);
    }
  }

  @Override
  public String toString() {
    return "::ffff:" + address().getHostAddress();
  }

  private long lowHalf() {
    return MAPPED | Integer.toUnsignedLong(ipv4);
  }
}
