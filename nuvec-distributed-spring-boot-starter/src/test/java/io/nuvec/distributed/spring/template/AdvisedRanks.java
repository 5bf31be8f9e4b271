package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.GroupHandle;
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
  private final List<Group> groups = new ArrayList<>();
  private final List<ConfigurableApplicationContext> contexts = new ArrayList<>();

  /** Returns the template of rank 0. */
  GroupTemplate start(Class<?> listeners, MethodInterceptor onRankZero) {
    groups.addAll(Rings.tcp().form(2));
    Group[] handle = new Group[1];
    handle[0] =
        new GroupHandle(
            advised(
                Communicator.behind(groups.get(0)),
                call ->
                    call.getMethod().getName().equals("current")
                        ? handle[0]
                        : onRankZero.invoke(call)));
    for (Group own : List.of(handle[0], groups.get(1))) {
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

  @SuppressWarnings("unchecked")
  static <T> T advised(T target, MethodInterceptor advice) {
    ProxyFactory proxy = new ProxyFactory(target);
    proxy.addAdvice(advice);
    proxy.setProxyTargetClass(target instanceof Communicator);
    return (T) proxy.getProxy();
  }

  @Override
  public void close() {
    contexts.forEach(ConfigurableApplicationContext::close);
    Ranks.close(groups);
  }
}
