package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.DistributedConfigurationException;

/**
 * A position in a setting's value, or in the file that it names, for an error to point at.
 *
 * @param subject a {@link SettingValue}, or other words for where the text came from
 * @param where such as "line 3" or "entry 2", or empty for the whole value
 */
record Location(Object subject, String where) {
  static Location whole(SettingValue value) {
    return new Location(value, "");
  }

  static Location line(SettingValue file, int line) {
    return new Location(file, "line " + line);
  }

  DistributedConfigurationException error(String problem) {
    return new DistributedConfigurationException(
        subject + ": " + (where.isEmpty() ? "" : where + ": ") + problem);
  }

  /** Refuses a group that is empty or too large. */
  void checkRankCount(long ranks) {
    if (ranks == 0) {
      throw error("it lists no ranks. List every rank of the group, in order.");
    }
    if (ranks > Limits.RANKS) {
      throw error("it lists more ranks than the limit of " + Limits.RANKS + ". Use fewer.");
    }
  }
}
