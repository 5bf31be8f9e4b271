package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.GroupUnavailableException;
import java.util.OptionalInt;

/**
 * A device that was ready for use when it was opened. Its port and GID may change, so open it anew
 * for every forming. Any number of threads may make queue pairs on one device, and there is nothing
 * to close: see {@link DeviceContext}.
 */
public final class Device {
  final DeviceContext context;
  final PortStatus port;
  final Gid gid;

  Device(DeviceContext context, PortStatus port, Gid gid) {
    this.context = context;
    this.port = port;
    this.gid = gid;
  }

  /** As {@link #open(Verbs, String, OptionalInt)}, with the best GID. */
  public static Device open(Verbs verbs, String name) {
    return open(verbs, name, OptionalInt.empty());
  }

  /**
   * Opens a device that is ready for use.
   *
   * @param gidIndex the entry of the GID table to use, if the user chose one
   * @throws DistributedConfigurationException if there is none of this name, or it has no address
   * @throws GroupUnavailableException if its port is down, or it refuses
   */
  public static Device open(Verbs verbs, String name, OptionalInt gidIndex) {
    return verbs.openDevices().open(verbs, DeviceNames.find(verbs, name), gidIndex);
  }
}
