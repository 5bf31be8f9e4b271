package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.GroupObserver;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.internal.util.Threads;
import io.nuvec.distributed.registry.GroupRegistry;
import io.nuvec.distributed.spring.NuvecDistributedProperties.Startup;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.Ordered;

/**
 * Ties the starter's group to its context: when it forms, when events begin, and when it closes.
 */
final class GroupLifecycle
    implements SmartLifecycle, ApplicationListener<ContextRefreshedEvent>, Ordered {
  /**
   * Stops after the web server ({@code DEFAULT_PHASE - 2048}), whose requests need the group, and
   * before task executors, which would wait for a task that is blocked in a call.
   */
  private static final int PHASE = DEFAULT_PHASE - 4096;

  private final GroupRuntime.Following runtime;
  private final ConfigurableApplicationContext context;
  private final GroupEventPublisher events;
  private volatile boolean running;

  GroupLifecycle(GroupRegistry registry, ConfigurableApplicationContext context) {
    this.context = context;
    runtime = GroupRuntime.Following.ofRegistry(registry);
    events = new GroupEventPublisher(context, task -> Threads.create("nuvec-callback", task));
  }

  GroupRuntime runtime() {
    return runtime;
  }

  /** The bean. A fixed group begins to form here, and an elastic one once the context is up. */
  Group createGroup(NuvecDistributedProperties properties) {
    if (!runtime.isElastic()) {
      runtime.start(properties.getStartup() == Startup.WAIT, properties.getReform().isEnabled());
    }
    return runtime.handle();
  }

  /**
   * Joins an elastic group once every bean has started. Sooner, the members would wait for this
   * one's listeners, and a start that fails would cost them two generations.
   */
  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    // A child context, such as Actuator's on a port of its own, may be refreshed first.
    if (runtime.isElastic() && context.equals(event.getApplicationContext())) {
      runtime.start(/* wait= */ false, /* reform= */ true);
    }
  }

  /** The application's own listeners of that event may wait for the group. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  /** The listeners of the group's events exist by now. */
  @Override
  public void start() {
    running = true;
    runtime.observe(
        new GroupObserver() {
          @Override
          public void formed(Communicator group) {
            events.formed(group.borrowedHandle());
          }

          @Override
          public void failed(Communicator group, DistributedException cause) {
            events.failed(cause);
          }

          @Override
          public void closed() {
            events.closed();
          }
        });
  }

  /** A context that only stops or pauses can start again, which a closed group cannot. */
  @Override
  public void stop() {
    if (context.isClosed()) {
      running = false;
      runtime.handle().close();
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
