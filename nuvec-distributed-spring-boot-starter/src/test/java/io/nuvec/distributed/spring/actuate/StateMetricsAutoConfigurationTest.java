package io.nuvec.distributed.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.state.ReplicatedState;
import io.nuvec.distributed.testing.LocalRanks;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

class StateMetricsAutoConfigurationTest {
  @Test
  void theMetersFollowTheStepsTheHealsAndTheCheckpoint(@TempDir Path folder) {
    LocalRanks.of(2)
        .run(
            group -> {
              int[] count = {group.rank()};
              ReplicatedState state =
                  ReplicatedState.builder()
                      .add("count", TypedBuffer.of(count))
                      .checkpoint(folder.resolve("of" + group.rank()), 100)
                      .build();
              MeterRegistry meters = new SimpleMeterRegistry();
              try (var context = new AnnotationConfigApplicationContext()) {
                context.registerBean("counting", ReplicatedState.class, () -> state);
                context.register(StateMetricsAutoConfiguration.class);
                context.refresh();
                context.getBean(MeterBinder.class).bindTo(meters);
              }
              assertThat(meters.get("nuvec.state.checkpoint.age").timeGauge().value()).isNaN();

              state.run(group, 7, step -> () -> count[0]++);

              assertThat(meters.get("nuvec.state.step").tag("name", "counting").gauge().value())
                  .isEqualTo(7);
              assertThat(meters.get("nuvec.state.heals").functionCounter().count())
                  .isEqualTo(group.rank());
              assertThat(
                      meters.get("nuvec.state.checkpoint.age").timeGauge().value(TimeUnit.SECONDS))
                  .isBetween(0.0, 60.0);
            });
  }
}
