package io.nuvec.distributed.internal.config;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Reads JACCL's device file: MLX's matrix of device names, or a {@link MlxLaunchFile}. */
final class DeviceFile {
  private static final String EXAMPLE = "[[null, \"rdma_en2\"], [\"rdma_en2\", null]]";
  private static final Pattern DEVICE_NAME = Pattern.compile("[\\w.-]{1,63}");
  private static final String USE_AS_HOSTFILE =
      "If this is a ring's hostfile, give it as " + Setting.RING_HOSTFILE.property() + ".";

  private DeviceFile() {}

  static CableMatrix read(SettingValue file) {
    JsonValue root = LenientJson.parse(file, TextFile.read(file), EXAMPLE);
    List<JsonValue> ranks = MlxLaunchFile.ranksOf(root, EXAMPLE);
    List<List<List<String>>> devices = new ArrayList<>();
    for (JsonValue rank : ranks) {
      devices.add(rowOf(rank, devices.size(), ranks.size()));
    }
    return new CableMatrix(devices, ranks, MlxLaunchFile.prefersRing(root));
  }

  private static List<List<String>> rowOf(JsonValue value, int rank, int size) {
    List<List<String>> row = cellsOf(value, rank).stream().map(DeviceFile::devicesOf).toList();
    if (row.size() != size) {
      throw value.error(
          "the matrix is not square: it has %s rows, and that of rank %s is %s long. Give each"
              + " row one entry for every rank, with null where there is no cable.",
          size, rank, row.size());
    }
    return row;
  }

  private static List<JsonValue> cellsOf(JsonValue row, int rank) {
    if (!row.isObject()) {
      return row.asList();
    }
    return MlxLaunchFile.listOf(row, "rdma")
        .orElseThrow(
            () ->
                row.error(
                    "rank %s has no \"rdma\" list, which JACCL needs. Add one. %s",
                    rank, USE_AS_HOSTFILE));
  }

  private static List<String> devicesOf(JsonValue cell) {
    boolean none = cell.isNull() || (cell.isString() && UserText.strip(cell.text()).isEmpty());
    List<String> names = none ? List.of() : cell.asList().stream().map(DeviceFile::nameOf).toList();
    if (names.size() > Limits.CABLES) {
      throw cell.error(
          "it lists %s cables to one rank, and the limit is %s. Use fewer.",
          names.size(), Limits.CABLES);
    }
    return names;
  }

  private static String nameOf(JsonValue device) {
    String name = UserText.strip(device.text());
    if (!device.isString() || !DEVICE_NAME.matcher(name).matches()) {
      throw device.error(
          "it has %s where a device's name belongs. Write it as in %s.%s",
          device.described(), EXAMPLE, name.contains(":") ? " " + USE_AS_HOSTFILE : "");
    }
    return name;
  }
}
