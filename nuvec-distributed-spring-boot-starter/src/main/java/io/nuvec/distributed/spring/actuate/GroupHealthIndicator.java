package io.nuvec.distributed.spring.actuate;

import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** The health contributor on Boot 4. */
final class GroupHealthIndicator implements HealthIndicator {
  private final GroupInspector inspector;

  GroupHealthIndicator(GroupInspector inspector) {
    this.inspector = inspector;
  }

  @Override
  public Health health() {
    GroupInspector.Report now = inspector.checkHealth();
    return (now.isUp() ? Health.up() : Health.down()).withDetails(now.facts()).build();
  }
}
