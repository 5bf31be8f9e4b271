package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.registry.GroupRegistry;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Provides a {@link GroupRegistry}, and a {@link Group} that stands for the registry's current
 * group and so outlives failures. It backs off for a {@code Group} bean of the application's own,
 * and with {@code nuvec.distributed.enabled=false}.
 */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "nuvec.distributed.enabled", matchIfMissing = true)
@ConditionalOnMissingBean(Group.class)
@EnableConfigurationProperties({NuvecDistributedProperties.class, JdbcStoreProperties.class})
public final class NuvecDistributedAutoConfiguration {
  NuvecDistributedAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  GroupRegistry nuvecGroupRegistry(
      ConfigurableEnvironment environment, ListableBeanFactory beans, JdbcStoreProperties jdbc) {
    return new GroupRegistry(ElasticStores.configure(environment, beans, jdbc));
  }

  /** Never lazy: other ranks wait for this one, whether or not it has work for the group. */
  @Bean
  @Lazy(false)
  Group nuvecGroup(GroupLifecycle lifecycle, NuvecDistributedProperties properties) {
    return lifecycle.createGroup(properties);
  }

  @Bean
  GroupLifecycle nuvecGroupLifecycle(
      GroupRegistry registry, ConfigurableApplicationContext context) {
    return new GroupLifecycle(registry, context);
  }

  @Bean
  GroupEventPublisher nuvecGroupEvents(GroupLifecycle lifecycle) {
    return lifecycle.events();
  }
}
