package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;

/**
 * Forms the generations of one {@link GroupCache}. It lives as long as the cache, so it holds
 * whatever must outlast a generation.
 */
interface GenerationSource {
  /** Forms the next generation. Calls come one at a time, and an interrupt cancels one. */
  Communicator form(
      GroupConfig config, Layout layout, long previousGeneration, CallStatistics statistics);

  /** Called once, after the cache has closed its groups and cancelled any forming. */
  default void close() {}
}
