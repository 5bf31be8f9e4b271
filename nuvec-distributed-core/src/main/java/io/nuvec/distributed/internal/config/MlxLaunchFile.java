package io.nuvec.distributed.internal.config;

import java.util.List;
import java.util.Optional;

/**
 * The file that {@code mlx.launch --hostfile} reads, which serves as a hostfile and as a device
 * file: a list of host objects, alone or under {@code "hosts"}.
 */
final class MlxLaunchFile {
  /** The launcher gives out ports from here upwards, one for each address in the file's order. */
  static final int FIRST_PORT = 32_323;

  private MlxLaunchFile() {}

  /** The file's one entry for each rank, whichever shape it has. */
  static List<JsonValue> ranksOf(JsonValue root, String example) {
    JsonValue list = root.field("hosts").orElse(root);
    if (!list.isList()) {
      throw list.error(
          "it has %s where the list of ranks belongs. Write it as in %s.",
          list.isObject() ? "an object without \"hosts\"" : list.described(), example);
    }
    Limits.checkRankCount(list.items().size(), list);
    return list.items();
  }

  /** The entries of a host's list, such as its {@code "ips"}, unless there are none. */
  static Optional<List<JsonValue>> listOf(JsonValue host, String name) {
    return host.field(name)
        .filter(value -> !value.isNull())
        .map(JsonValue::asList)
        .filter(items -> !items.isEmpty());
  }

  static boolean prefersRing(JsonValue root) {
    return root.field("backend")
        .filter(backend -> UserText.strip(backend.text()).equalsIgnoreCase("jaccl-ring"))
        .isPresent();
  }
}
