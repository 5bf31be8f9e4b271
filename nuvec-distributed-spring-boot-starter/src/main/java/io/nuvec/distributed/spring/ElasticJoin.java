package io.nuvec.distributed.spring;

import io.nuvec.distributed.internal.lifecycle.Generations;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.Ordered;

/**
 * Joins an elastic group once every bean has started. Sooner, the members would wait for this one's
 * listeners, and a start that fails would cost them two generations.
 */
final class ElasticJoin implements ApplicationListener<ContextRefreshedEvent>, Ordered {
  private final ApplicationContext context;
  private final AtomicReference<@Nullable Generations> waiting = new AtomicReference<>();

  ElasticJoin(ApplicationContext context) {
    this.context = context;
  }

  void whenStarted(Generations group) {
    waiting.set(group);
  }

  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    // A child context, such as Actuator's on a port of its own, may be refreshed first.
    Generations group =
        context.equals(event.getApplicationContext()) ? waiting.getAndSet(null) : null;
    if (group != null) {
      group.joinInBackground(/* reform= */ true);
    }
  }

  /** The application's own listeners of this event may wait for the group. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }
}
