package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.net.Rollback;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;

/** The devices that one verbs library has opened, which stay open for the life of the process. */
public final class OpenDevices {
  private final Map<String, DeviceContext> byName = new HashMap<>();

  /** Those that stopped answering. They are not freed, and their memory stays reachable. */
  private final List<DeviceContext> abandoned = new ArrayList<>();

  OpenDevices() {}

  synchronized Device open(Verbs verbs, String name, OptionalInt gidIndex) {
    DeviceContext kept = byName.get(name);
    if (kept != null) {
      PortStatus port = PortStatus.query(verbs, kept.handle, gidIndex);
      if (port != null) {
        return new Device(kept, port, port.requireUsable(name, verbs.platform(), gidIndex));
      }
      abandoned.add(byName.remove(name));
    }
    long handle = verbs.openDevice(name);
    if (handle == 0) {
      throw DeviceContext.refused(
          name, "ibv_open_device", verbs.errno(), "Check that this user may use it.");
    }
    try (Rollback rollback = new Rollback()) {
      // It has no protection domain yet, so closing it is safe.
      rollback.add(() -> verbs.closeDevice(handle));
      PortStatus port =
          Objects.requireNonNullElse(PortStatus.query(verbs, handle, gidIndex), PortStatus.UNKNOWN);
      Gid gid = port.requireUsable(name, verbs.platform(), gidIndex);
      DeviceContext context = new DeviceContext(verbs, name, handle);
      byName.put(name, context);
      return rollback.commit(new Device(context, port, gid));
    }
  }
}
