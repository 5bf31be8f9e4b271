package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.DistributedConfigurationException;
import java.util.List;

/** The names of this machine's devices, or the reason that the library gives none. */
final class DeviceNames {
  private static final int EPERM = 1;
  private static final int ENOMEM = 12;
  private static final int EACCES = 13;

  private DeviceNames() {}

  static List<String> list(Verbs verbs) {
    List<String> names = verbs.getDeviceList();
    if (names != null) {
      return names;
    }
    int errno = verbs.errno();
    if (errno == 0 || errno == verbs.platform().enosys()) {
      return List.of();
    }
    throw unlisted(verbs.platform(), errno);
  }

  /** The name as the library spells it. */
  static String find(Verbs verbs, String name) {
    List<String> names = verbs.getDeviceList();
    if (names == null) {
      throw unlisted(verbs.platform(), verbs.errno());
    }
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

  private static DistributedConfigurationException unlisted(Platform platform, int errno) {
    String wayOut =
        switch (errno) {
          case EPERM, EACCES -> "Permission was denied. " + platform.howToGetPermission();
          case ENOMEM -> "The library ran out of memory. Free some";
          default ->
              errno == platform.enosys()
                  ? "The kernel has no support for RDMA. " + platform.howToEnableRdma()
                  : platform.howToGetDevices();
        };
    return new DistributedConfigurationException(
        "the JACCL backend found no RDMA devices, as ibv_get_device_list failed (errno %d). %s, or use the ring backend."
            .formatted(errno, wayOut));
  }
}
