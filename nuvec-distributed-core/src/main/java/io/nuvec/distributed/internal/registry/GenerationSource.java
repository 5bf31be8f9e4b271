package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.group.FormedGroup;

/**
 * Forms the generations of one {@link GroupCache}. It lives as long as the cache, so it holds
 * whatever must outlast a generation.
 */
interface GenerationSource {
  /** Forms the next generation. Calls come one at a time, and an interrupt cancels one. */
  FormedGroup form(
      GroupConfig config, Layout layout, long previousGeneration, CallStatistics statistics);

  /** Called once, after the cache has closed its groups and cancelled any forming. */
  default void close() {}
}
