package io.nuvec.distributed.spring.shard;

import io.micrometer.core.instrument.MeterRegistry;
import io.nuvec.distributed.internal.config.Durations;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.spring.shard.internal.Rehearsal;
import io.nuvec.distributed.spring.shard.internal.ShardHost;
import io.nuvec.distributed.spring.shard.internal.ShardMetrics;
import io.nuvec.distributed.spring.shard.internal.ShardReport;
import io.nuvec.distributed.spring.template.GroupTemplateAutoConfiguration;
import io.nuvec.distributed.spring.template.internal.Dispatcher;
import io.nuvec.distributed.spring.template.internal.Invoker;
import io.nuvec.distributed.spring.template.internal.Observations;
import io.nuvec.distributed.spring.template.internal.Payloads;
import java.time.Duration;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/**
 * Runs the application's {@link Shards} beans and {@link ShardListener} methods. It needs the
 * template.
 */
@AutoConfiguration(after = GroupTemplateAutoConfiguration.class)
@ConditionalOnBean(Dispatcher.class)
public final class ShardsAutoConfiguration {
  private static final String TIMEOUT = "nuvec.distributed.template.timeout";

  /** Longer than it takes by default to give a frozen member up, so that calls outlast that too. */
  private static final String DEFAULT_TIMEOUT = "45";

  ShardsAutoConfiguration() {}

  /** Never lazy: other members count on this one's copies. */
  @Bean
  @Lazy(false)
  ShardHost nuvecShardHost(
      ConfigurableListableBeanFactory beans,
      Environment environment,
      GroupRuntime runtime,
      Dispatcher dispatcher,
      Payloads payloads,
      Observations observations) {
    Duration timeout = Durations.parse(TIMEOUT, environment.getProperty(TIMEOUT, DEFAULT_TIMEOUT));
    ShardHost host =
        new ShardHost(
            beans,
            runtime,
            new Invoker(dispatcher, payloads, observations, timeout),
            LoggerFactory.getLogger(Shards.class));
    for (String name : beans.getBeanNamesForType(Shards.class)) {
      Shards<?> shards = beans.getBean(name, Shards.class);
      shards.bind(host.add(name, shards.definition()));
    }
    return host;
  }

  /** It has shards too, and so is here. */
  @Bean
  @Lazy(false)
  Rehearsal nuvecRehearsal(GroupRuntime runtime, Payloads payloads) {
    return new Rehearsal(runtime, payloads);
  }

  @Bean
  ShardReport nuvecShardReport(ShardHost host) {
    return new ShardReport(host);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static final class MetricsConfiguration {
    @Bean
    @Lazy(false)
    ShardMetrics nuvecShardMetrics(ShardHost host, ObjectProvider<MeterRegistry> meters) {
      return new ShardMetrics(host, meters);
    }
  }
}
