package io.nuvec.distributed.spring.actuate;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.GroupRuntimeConfiguration;
import io.nuvec.distributed.spring.NuvecDistributedAutoConfiguration;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/**
 * Provides the health contributor {@code nuvecDistributed}, the endpoint {@code nuvec} and the
 * {@code nuvec.*} meters for the {@link Group} bean, each only if its library is on the class path.
 */
@AutoConfiguration(after = NuvecDistributedAutoConfiguration.class)
@ConditionalOnBooleanProperty(name = "nuvec.distributed.enabled", matchIfMissing = true)
@ConditionalOnSingleCandidate(Group.class)
@Import({GroupRuntimeConfiguration.class, GroupInspector.class})
public final class GroupActuatorAutoConfiguration {
  GroupActuatorAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnEnabledHealthIndicator.class)
  static final class HealthConfiguration {
    @Bean
    @ConditionalOnEnabledHealthIndicator("nuvec-distributed")
    @ConditionalOnMissingBean(
        name = {"nuvecDistributedHealthIndicator", "nuvecDistributedHealthContributor"})
    GroupHealthIndicator nuvecDistributedHealthIndicator(GroupInspector inspector) {
      return new GroupHealthIndicator(inspector);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = Boot3HealthIndicator.INDICATOR)
  static final class Boot3HealthConfiguration {
    @Bean
    @Conditional(Boot3HealthIndicator.Enabled.class)
    @ConditionalOnMissingBean(
        name = {"nuvecDistributedHealthIndicator", "nuvecDistributedHealthContributor"})
    Boot3HealthIndicator nuvecDistributedHealthIndicator(ObjectProvider<GroupInspector> inspector) {
      return new Boot3HealthIndicator(inspector);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static final class EndpointConfiguration {
    @Bean
    @ConditionalOnAvailableEndpoint
    GroupEndpoint nuvecEndpoint(GroupInspector inspector) {
      return new GroupEndpoint(inspector);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static final class MetricsConfiguration {
    @Bean
    GroupMetrics nuvecGroupMetrics(GroupInspector inspector) {
      return new GroupMetrics(inspector);
    }
  }
}
