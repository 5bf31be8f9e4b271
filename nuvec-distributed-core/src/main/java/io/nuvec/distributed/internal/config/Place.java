package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.DistributedConfigurationException;

/** A spot in a setting's value, or in the file that it names, where something may be wrong. */
record Place(Given given, String where) {
  static Place whole(Given given) {
    return new Place(given, "");
  }

  static Place line(Given file, int line) {
    return new Place(file, "line " + line);
  }

  DistributedConfigurationException error(String problem) {
    return given.error(where.isEmpty() ? problem : where + ": " + problem);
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
