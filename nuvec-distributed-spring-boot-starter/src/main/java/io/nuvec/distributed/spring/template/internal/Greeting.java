package io.nuvec.distributed.spring.template.internal;

import java.util.List;
import java.util.Map;

/**
 * What each rank tells all others on new links, before the first round.
 *
 * @param bulletins by topic
 */
record Greeting(
    long randomId,
    List<Catalog.Entry> listeners,
    Map<String, byte[]> bulletins,
    List<LastStarts.Start> lastStarts) {

  /**
   * Stands for these links. The slots' links take the ids after it, so that none is mistaken for an
   * earlier one.
   */
  static long greatestId(List<Greeting> ranks) {
    return ranks.stream().mapToLong(Greeting::randomId).max().orElseThrow();
  }
}
