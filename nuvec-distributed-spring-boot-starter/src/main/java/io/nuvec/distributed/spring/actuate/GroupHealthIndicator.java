package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** The health contributor on Boot 4. */
final class GroupHealthIndicator implements HealthIndicator {
  private final Group group;

  GroupHealthIndicator(Group group) {
    this.group = group;
  }

  @Override
  public Health health() {
    GroupDescription now = HealthCheck.run(group);
    return (now.isUp() ? Health.up() : Health.down()).withDetails(now.facts()).build();
  }
}
