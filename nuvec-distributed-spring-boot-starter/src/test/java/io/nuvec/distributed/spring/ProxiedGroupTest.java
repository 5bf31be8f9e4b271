package io.nuvec.distributed.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.GroupListener;
import io.nuvec.distributed.spring.template.GroupOperations;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.ApplicationContext;

/** An aspect, as for tracing, puts a proxy around the {@code Group} bean. */
class ProxiedGroupTest {
  static class Proxying implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      return bean instanceof Group ? new ProxyFactory(bean).getProxy() : bean;
    }
  }

  static class Counter {
    @GroupListener("count")
    int count(Group group) {
      int[] one = {1};
      group.allSum(one);
      return one[0];
    }
  }

  @Test
  void healthMetersAndTheTemplateWorkAsWithout(@TempDir Path folder) {
    try (Instances instances = new Instances(folder, Proxying.class, Counter.class)) {
      ApplicationContext first = instances.join("a");
      instances.join("b");
      MeterRegistry meters = new SimpleMeterRegistry();
      first.getBean(MeterBinder.class).bindTo(meters);
      assertThat(AopUtils.isAopProxy(first.getBean(Group.class))).isTrue();

      assertThat(first.getBean(GroupOperations.class).invokeAll("count", null, int.class))
          .containsExactly(2, 2);

      Health health = first.getBean(HealthIndicator.class).health();
      assertThat(health.getStatus()).isEqualTo(Status.UP);
      assertThat(health.getDetails()).containsKey("members");
      assertThat(meters.get("nuvec.calls").tag("operation", "all_reduce").functionTimer().count())
          .isOne();
    }
  }
}
