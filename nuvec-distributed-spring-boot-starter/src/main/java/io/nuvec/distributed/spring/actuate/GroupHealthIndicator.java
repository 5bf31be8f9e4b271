package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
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
    GroupHealth health = group.health();
    if (!health.isUp() && group instanceof RejoiningGroup rejoining) {
      rejoining.cache().evict();
    }
    return (health.isUp() ? Health.up() : Health.down())
        .withDetails(GroupDescription.of(group, health))
        .build();
  }
}
