package io.nuvec.distributed.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.ApplicationContext;

/** Applications with no {@code spring.application.name} that share a store. */
class UnnamedApplicationsTest {
  @TempDir Path folder;

  @SpringBootConfiguration
  static class Orders {}

  @SpringBootConfiguration
  static class Billing {}

  @Test
  void eachFormsAGroupOfItsOwnAndSaysWhich() {
    try (Instances orders = new Instances(folder, Orders.class);
        Instances billing = new Instances(folder, Billing.class)) {
      orders.join("a");
      ApplicationContext order = orders.join("b");
      ApplicationContext bill = billing.start("c");

      assertThat(bill.getBean(Group.class).current(Duration.ofSeconds(30)).size()).isOne();
      assertThat(nameOf(order)).isEqualTo(Orders.class.getName());
      assertThat(nameOf(bill)).isEqualTo(Billing.class.getName());
    }
  }

  @Test
  void theRecordOfTheFormerDefaultNameGoesOnWhenItIsNamed() {
    try (Instances plain = new Instances(folder)) {
      assertThat(nameOf(plain.join("a"))).isEqualTo("default");
    }
    try (Instances orders = new Instances(folder, Orders.class)) {
      Group group = orders.join("b", "elastic.name=default").getBean(Group.class);

      assertThat(group.generation()).isEqualTo(2);
    }
  }

  private static Object nameOf(ApplicationContext instance) {
    return instance.getBean(HealthIndicator.class).health().getDetails().get("name");
  }
}
