package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.registry.RejoiningGroup;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Reports what the rank already knows: a check that made a call would put ranks out of step. */
final class GroupHealthIndicator implements HealthIndicator {
  private final Group group;

  GroupHealthIndicator(Group group) {
    this.group = group;
  }

  @Override
  public Health health() {
    GroupDescription now = GroupDescription.of(group);
    if (!now.isUp() && group instanceof RejoiningGroup rejoining) {
      rejoining.cache().evict();
    }
    return (now.isUp() ? Health.up() : Health.down()).withDetails(now.facts()).build();
  }
}
