package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.Cluster;
import io.nuvec.distributed.spring.template.GroupTemplate;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** Two applications, of which the first opens its links in a way that injects faults. */
public final class AdvisedRanks implements AutoCloseable {
  private final List<Group> groups = new ArrayList<>();
  private final List<ConfigurableApplicationContext> contexts = new ArrayList<>();

  /** Returns the template of rank 0. */
  public GroupTemplate start(Class<?> listeners, Links.Opener onRankZero) {
    groups.addAll(Rings.tcp().form(2));
    contexts.add(run(listeners, groups.get(0), onRankZero));
    // An application's own Group bean must work behind a proxy too.
    contexts.add(run(listeners, (Group) new ProxyFactory(groups.get(1)).getProxy(), Links::open));
    return bean(0, GroupTemplate.class);
  }

  public <T> T bean(int rank, Class<T> type) {
    return contexts.get(rank).getBean(type);
  }

  /** Makes rank 0 believe that each run of the listener takes this long. */
  public void assumeRunsTake(String listener, Duration time) {
    ListenerStatistics statistics =
        bean(0, Dispatcher.class).queueFor(listener).listeners.statisticsOf(listener);
    IntStream.range(0, 15).forEach(run -> statistics.ran(time.toNanos()));
  }

  @Override
  public void close() {
    contexts.forEach(ConfigurableApplicationContext::close);
    Ranks.close(groups);
  }

  private static ConfigurableApplicationContext run(
      Class<?> listeners, Group group, Links.Opener opener) {
    return Cluster.application(listeners)
        .initializers(
            (GenericApplicationContext context) -> {
              context.registerBean(Group.class, () -> group);
              context.registerBean(Links.Opener.class, () -> opener, bean -> bean.setPrimary(true));
            })
        .run();
  }
}
