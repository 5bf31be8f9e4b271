package io.nuvec.distributed.internal.verbs;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.GroupUnavailableException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An open device with one protection domain, shared by the queue pairs of one group. It is released
 * once its opener and all of those have closed it.
 */
public final class Device implements AutoCloseable {
  final Verbs verbs;
  final String name;
  final long context;
  final long protectionDomain;
  final Port port;
  final Gid gid;

  private final AtomicInteger users = new AtomicInteger(1);

  private Device(Verbs verbs, String name, long context) {
    this.verbs = verbs;
    this.name = name;
    this.context = context;
    port = Port.scan(verbs, context);
    if (port.state() != Port.State.ACTIVE) {
      throw new GroupUnavailableException(
          "the port of RDMA device %s is %s, not active. Check its cable, and that the machine at the other end is on."
              .formatted(name, port.state().name().toLowerCase(Locale.ROOT)));
    }
    Gid found = port.gid();
    if (found == null) {
      throw new DistributedConfigurationException(
          "RDMA device %s has no IPv4 GID. Give its network interface an IPv4 address: %s"
              .formatted(name, verbs.platform().howToAddAddress(name)));
    }
    gid = found;
    protectionDomain =
        created(
            verbs.allocPd(context),
            "ibv_alloc_pd",
            "Check its cable, and end other programs that use it: it has few protection domains.");
  }

  /**
   * Opens a device that is ready for use.
   *
   * @throws DistributedConfigurationException if there is none of this name, or it has no address
   * @throws GroupUnavailableException if its port is down, or it refuses
   */
  public static Device open(Verbs verbs, String wanted) {
    String name = listedName(verbs, wanted);
    long context = verbs.openDevice(name);
    if (context == 0) {
      throw refused(name, "ibv_open_device", verbs.errno(), "Check that this user may use it.");
    }
    try {
      return new Device(verbs, name, context);
    } catch (RuntimeException | Error e) {
      verbs.closeDevice(context);
      throw e;
    }
  }

  void retain() {
    users.incrementAndGet();
  }

  @Override
  public void close() {
    if (users.decrementAndGet() == 0) {
      verbs.deallocPd(protectionDomain);
      verbs.closeDevice(context);
    }
  }

  /** Checks the result of a call that returns a pointer. */
  long created(long pointer, String call, String wayOut) {
    if (pointer == 0) {
      throw refused(name, call, verbs.errno(), wayOut);
    }
    return pointer;
  }

  /** Checks the result of a call that returns an error number, or -1 and leaves it in errno. */
  void succeeded(int status, String call, String wayOut) {
    if (status != 0) {
      throw refused(name, call, status > 0 ? status : verbs.errno(), wayOut);
    }
  }

  private static GroupUnavailableException refused(
      String device, String call, int errno, String wayOut) {
    return new GroupUnavailableException(
        "RDMA device %s refused %s (errno %d). %s".formatted(device, call, errno, wayOut));
  }

  private static String listedName(Verbs verbs, String name) {
    List<String> names = verbs.deviceNames();
    if (names.isEmpty()) {
      throw new DistributedConfigurationException(
          "the JACCL backend found no RDMA devices on this machine. %s, or use the ring backend."
              .formatted(verbs.platform().howToGetDevices()));
    }
    if (names.contains(name)) {
      return name;
    }
    for (String listed : names) {
      if (listed.equalsIgnoreCase(name)) {
        return listed;
      }
    }
    throw new DistributedConfigurationException(
        "the device file names RDMA device %s, but this machine has only %s. Correct this rank's row in the file."
            .formatted(name, String.join(", ", names)));
  }
}
