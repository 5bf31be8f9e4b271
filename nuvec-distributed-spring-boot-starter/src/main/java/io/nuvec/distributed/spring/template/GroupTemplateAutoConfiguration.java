package io.nuvec.distributed.spring.template;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.spring.GroupRuntimeConfiguration;
import io.nuvec.distributed.spring.NuvecDistributedAutoConfiguration;
import io.nuvec.distributed.spring.internal.Preparation;
import io.nuvec.distributed.spring.template.internal.Dispatcher;
import io.nuvec.distributed.spring.template.internal.Extension;
import io.nuvec.distributed.spring.template.internal.Gate;
import io.nuvec.distributed.spring.template.internal.Invoker;
import io.nuvec.distributed.spring.template.internal.Links;
import io.nuvec.distributed.spring.template.internal.Listeners;
import io.nuvec.distributed.spring.template.internal.Observations;
import io.nuvec.distributed.spring.template.internal.Payloads;
import io.nuvec.distributed.spring.template.internal.TemplateMetrics;
import io.nuvec.distributed.spring.template.internal.TemplateReport;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.databind.json.JsonMapper;

/**
 * Provides {@link GroupTemplate}, and runs the application's {@link GroupListener} methods. JSON is
 * read and written with the application's {@link JsonMapper}, if it has one.
 */
@AutoConfiguration(after = NuvecDistributedAutoConfiguration.class)
@ConditionalOnBooleanProperty(
    name = {"nuvec.distributed.enabled", GroupTemplateProperties.PREFIX + ".enabled"},
    matchIfMissing = true)
@ConditionalOnSingleCandidate(Group.class)
@Import(GroupRuntimeConfiguration.class)
@EnableConfigurationProperties(GroupTemplateProperties.class)
public final class GroupTemplateAutoConfiguration {
  GroupTemplateAutoConfiguration() {}

  @Bean
  Payloads nuvecTemplatePayloads(
      ObjectProvider<JsonMapper> mapper, GroupTemplateProperties properties) {
    return new Payloads(
        mapper.getIfUnique(JsonMapper::shared), properties.maxPayloadSize().toBytes());
  }

  @Bean
  Observations nuvecTemplateObservations(ObjectProvider<ObservationRegistry> registry) {
    return new Observations(
        SingletonSupplier.of(() -> registry.getIfUnique(() -> ObservationRegistry.NOOP)));
  }

  @Bean
  Links.Opener nuvecTemplateLinks() {
    return Links::open;
  }

  /** Every rank takes part in every invocation, even one that never invokes. */
  @Bean
  Dispatcher nuvecTemplateDispatcher(
      GroupRuntime runtime,
      Links.Opener opener,
      ConfigurableListableBeanFactory beans,
      ObjectProvider<Extension> extensions,
      Preparation preparation,
      Payloads payloads,
      Observations observations,
      GroupTemplateProperties properties) {
    return new Dispatcher(
        runtime,
        opener,
        parts -> new Listeners(beans, parts, payloads),
        extensions,
        new Gate(preparation, properties.parsedTimeout()),
        observations,
        properties.queueCapacity());
  }

  @Bean
  TemplateReport nuvecTemplateReport(Dispatcher dispatcher, GroupRuntime runtime) {
    return new TemplateReport(dispatcher, runtime);
  }

  /** Never lazy, so that a bad time-out fails the start and not the first request. */
  @Bean
  @Lazy(false)
  @ConditionalOnMissingBean(GroupOperations.class)
  GroupTemplate nuvecGroupTemplate(
      Dispatcher dispatcher,
      Payloads payloads,
      Observations observations,
      GroupTemplateProperties properties) {
    return new GroupTemplate(
        new Invoker(dispatcher, payloads, observations, properties.parsedTimeout()));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static final class MetricsConfiguration {
    @Bean
    @Lazy(false)
    TemplateMetrics nuvecTemplateMetrics(
        Dispatcher dispatcher, ObjectProvider<MeterRegistry> meters) {
      return new TemplateMetrics(dispatcher, meters);
    }
  }
}
