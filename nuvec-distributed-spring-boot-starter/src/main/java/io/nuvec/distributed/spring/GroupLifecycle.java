package io.nuvec.distributed.spring;

import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.internal.lifecycle.GroupCache;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;

/** Starts the events once their listeners exist, and closes the group once requests have ended. */
final class GroupLifecycle implements SmartLifecycle {
  /**
   * Stops after the web server ({@code DEFAULT_PHASE - 2048}), whose requests need the group, and
   * before task executors, which would wait for a task that is blocked in a call.
   */
  private static final int PHASE = DEFAULT_PHASE - 4096;

  private final Generations group;
  private final GroupCache cache;
  private final ConfigurableApplicationContext context;
  private final GroupEventPublisher events;
  private volatile boolean running;

  GroupLifecycle(GroupCache cache, ConfigurableApplicationContext context) {
    this.cache = cache;
    group = new Generations(cache);
    this.context = context;
    events = new GroupEventPublisher(context);
  }

  Generations runtime() {
    return group;
  }

  @Override
  public void start() {
    running = true;
    cache.lifecycle().observe(events);
  }

  /** A context that only stops or pauses can start again, which a closed group cannot. */
  @Override
  public void stop() {
    if (context.isClosed()) {
      running = false;
      cache.close();
      events.drain();
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }
}
