package io.nuvec.distributed.spring.actuate;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.nuvec.distributed.state.ReplicatedState;
import java.util.concurrent.TimeUnit;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** Provides meters for each {@link ReplicatedState} bean, tagged with its name. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "nuvec.distributed.enabled", matchIfMissing = true)
@ConditionalOnClass(MeterRegistry.class)
public final class StateMetricsAutoConfiguration {
  StateMetricsAutoConfiguration() {}

  @Bean
  MeterBinder nuvecStateMetrics(ListableBeanFactory beans) {
    return registry ->
        beans
            .getBeansOfType(ReplicatedState.class)
            .forEach((name, state) -> bind(registry, name, state));
  }

  private static void bind(MeterRegistry registry, String name, ReplicatedState state) {
    Gauge.builder("nuvec.state.step", state, ReplicatedState::step)
        .description("The steps that this member's copy has had")
        .tag("name", name)
        .register(registry);
    FunctionCounter.builder("nuvec.state.heals", state, ReplicatedState::heals)
        .description("How often this member has taken its state from another")
        .tag("name", name)
        .register(registry);
    TimeGauge.builder(
            "nuvec.state.checkpoint.age",
            state,
            TimeUnit.MILLISECONDS,
            same -> same.checkpointAge().map(age -> (double) age.toMillis()).orElse(Double.NaN))
        .description("The age of the newest checkpoint, or NaN if there is none")
        .tag("name", name)
        .register(registry);
  }
}
