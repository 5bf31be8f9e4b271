package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import java.util.ArrayList;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** Two applications, of which the first has advice on its group, to inject faults. */
final class AdvisedRanks implements AutoCloseable {
  private final List<FormedGroup> groups = new ArrayList<>();
  private final List<ConfigurableApplicationContext> contexts = new ArrayList<>();

  /** Returns the template of rank 0. */
  GroupTemplate start(int wireVersion, Class<?> listeners, MethodInterceptor onRankZero) {
    groups.addAll(Rings.tcp().wireVersion(wireVersion).form(2));
    for (Group own : List.of((Group) advised(groups.get(0), onRankZero), groups.get(1))) {
      contexts.add(
          Cluster.application(listeners)
              .initializers(
                  context ->
                      ((GenericApplicationContext) context).registerBean(Group.class, () -> own))
              .run());
    }
    return bean(0, GroupTemplate.class);
  }

  <T> T bean(int rank, Class<T> type) {
    return contexts.get(rank).getBean(type);
  }

  static Object advised(Object target, MethodInterceptor advice) {
    ProxyFactory proxy = new ProxyFactory(target);
    proxy.addAdvice(advice);
    return proxy.getProxy();
  }

  @Override
  public void close() {
    contexts.forEach(ConfigurableApplicationContext::close);
    Ranks.close(groups);
  }
}
