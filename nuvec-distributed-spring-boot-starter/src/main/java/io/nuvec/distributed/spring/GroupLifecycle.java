package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.registry.GroupRegistry;
import io.nuvec.distributed.spring.NuvecDistributedProperties.Startup;
import io.nuvec.distributed.spring.internal.Phases;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.Ordered;

/** Ties the starter's group to its context: when it forms, and when it closes. */
final class GroupLifecycle
    implements SmartLifecycle, ApplicationListener<ContextRefreshedEvent>, Ordered {

  private final GroupRuntime.Following runtime;
  private final ConfigurableApplicationContext context;
  private final GroupEventPublisher events;
  private volatile boolean running;

  GroupLifecycle(GroupRegistry registry, ConfigurableApplicationContext context) {
    this.context = context;
    runtime = GroupRuntime.Following.ofRegistry(registry);
    events = new GroupEventPublisher(context, runtime);
  }

  GroupEventPublisher events() {
    return events;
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

  @Override
  public void start() {
    running = true;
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
    return Phases.GROUP;
  }
}
