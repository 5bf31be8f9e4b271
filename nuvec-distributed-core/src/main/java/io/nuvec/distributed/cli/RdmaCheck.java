package io.nuvec.distributed.cli;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.rdma.Device;
import io.nuvec.distributed.internal.rdma.Verbs;
import io.nuvec.distributed.rdma.RdmaDevice;
import java.util.List;

/** Lists this machine's RDMA devices, and tries those that the device file gives this rank. */
final class RdmaCheck {
  private RdmaCheck() {}

  static void listDevices(Report report) {
    Report.Table table = report.table("devices", "name", "port", "gid", "gidIndex");
    try {
      for (RdmaDevice device : RdmaDevice.list()) {
        table.add(
            device.name(),
            device.portState(),
            device.ipv4Address().map(ip -> "::ffff:" + ip.getHostAddress()).orElse(null),
            device.gidIndex().isPresent() ? device.gidIndex().getAsInt() : null);
      }
      if (table.rows().isEmpty()) {
        report.note("There are no RDMA devices. Only JACCL needs them.");
      }
    } catch (DistributedException e) {
      report.note("RDMA, which only JACCL needs, is not available: " + e.getMessage());
    }
  }

  static void checkCables(JacclLayout layout, Report report) {
    Report.Table table = report.table("cables", "peer", "device", "state");
    List<List<String>> row = layout.devices().get(layout.rank());
    for (int peer = 0; peer < row.size(); peer++) {
      for (String device : row.get(peer)) {
        table.add(peer, device, opens(device, layout, report) ? "usable" : "not usable");
      }
    }
  }

  private static boolean opens(String device, JacclLayout layout, Report report) {
    try {
      Device.open(Verbs.system(), device, layout.gidIndex());
      return true;
    } catch (DistributedException e) {
      report.problem(e);
      return false;
    }
  }
}
