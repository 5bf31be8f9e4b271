package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.spring.internal.Preparation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Gives the starter's other packages their view of the {@link Group} bean. Not for applications.
 */
@Configuration(proxyBeanMethods = false)
public final class GroupRuntimeConfiguration {
  GroupRuntimeConfiguration() {}

  /** The starter's own group is known, whatever the application has wrapped the bean in. */
  @Bean(destroyMethod = "")
  GroupRuntime nuvecGroupRuntime(Group group, ObjectProvider<GroupLifecycle> lifecycle) {
    GroupLifecycle starters = lifecycle.getIfAvailable();
    return starters != null ? starters.runtime() : GroupRuntime.of(unproxied(group));
  }

  @Bean
  Preparation nuvecGroupPreparation(ObjectProvider<GroupLifecycle> lifecycle) {
    GroupLifecycle starters = lifecycle.getIfAvailable();
    return starters != null ? starters.events().preparation() : new Preparation(null);
  }

  private static Group unproxied(Group group) {
    return AopProxyUtils.getSingletonTarget(group) instanceof Group target
        ? unproxied(target)
        : group;
  }
}
