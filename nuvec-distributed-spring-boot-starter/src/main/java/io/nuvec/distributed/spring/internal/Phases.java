package io.nuvec.distributed.spring.internal;

import org.springframework.context.SmartLifecycle;

/** When the starter's parts start, lowest first. They stop in reverse. */
public final class Phases {
  /** Stops before task executors, which would wait for a task that is blocked in a call. */
  public static final int GROUP = SmartLifecycle.DEFAULT_PHASE - 4096;

  public static final int TEMPLATE = SmartLifecycle.DEFAULT_PHASE - 3072;

  /**
   * For what invokes the template: events and shards. It is still below the web server's phase, so
   * requests find all of these running until they have drained.
   */
  public static final int ON_TEMPLATE = TEMPLATE + 1;

  private Phases() {}
}
