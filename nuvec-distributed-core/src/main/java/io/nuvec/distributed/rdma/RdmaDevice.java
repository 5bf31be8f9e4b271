package io.nuvec.distributed.rdma;

import io.nuvec.distributed.internal.rdma.Gid;
import io.nuvec.distributed.internal.rdma.PortStatus;
import io.nuvec.distributed.internal.rdma.Verbs;
import java.net.Inet4Address;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * An RDMA device of this machine, as it was when listed. JACCL can use it if its port is {@link
 * PortState#ACTIVE} and it has an IPv4 address. Immutable.
 */
public final class RdmaDevice {
  private final String name;
  private final PortStatus port;

  private RdmaDevice(String name, PortStatus port) {
    this.name = name;
    this.port = port;
  }

  /**
   * The devices as they are now, in the system's order; empty if there are none.
   *
   * @throws io.nuvec.distributed.DistributedConfigurationException if JNA or the verbs library does
   *     not load, or the library may not list the devices
   */
  public static List<RdmaDevice> list() {
    return list(Verbs.system());
  }

  static List<RdmaDevice> list(Verbs verbs) {
    return verbs.deviceNames().stream()
        .map(name -> new RdmaDevice(name, PortStatus.of(verbs, name)))
        .toList();
  }

  /** The name by which the device file knows it. */
  public String name() {
    return name;
  }

  /** The state of port 1, the one that JACCL uses. */
  public PortState portState() {
    return PortState.valueOf(port.state().name());
  }

  /** The address in its IPv4-mapped GID; empty until its network interface has one. */
  public Optional<Inet4Address> ipv4Address() {
    return Optional.ofNullable(port.gid()).map(Gid::address);
  }

  /** Where that GID lies in the port's table. Of RoCE v1 and v2, it is the one of v2. */
  public OptionalInt gidIndex() {
    return port.gid() == null ? OptionalInt.empty() : OptionalInt.of(port.gidIndex());
  }

  /** One line for people, such as {@code rdma_en2: ACTIVE, GID ::ffff:10.0.0.1 at index 1}. */
  @Override
  public String toString() {
    String gid =
        port.gid() == null ? "no IPv4 GID" : "GID " + port.gid() + " at index " + port.gidIndex();
    return name + ": " + portState() + ", " + gid;
  }

  /** Whether a port can carry data. */
  public enum PortState {
    /** It can. */
    ACTIVE,
    /** It has a link that is not yet set up. */
    INITIALIZING,
    /** It has no link: the cable is out, or the other end is off. */
    DOWN,
    /** The device could not be opened or asked. */
    UNKNOWN
  }
}
