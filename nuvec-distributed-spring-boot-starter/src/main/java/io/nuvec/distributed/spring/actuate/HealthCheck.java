package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.Decorators;
import io.nuvec.distributed.internal.lifecycle.Generations;

/** What the health contributor does, in types that every version of Boot has. */
final class HealthCheck {
  private HealthCheck() {}

  /** Reports what the rank already knows: a check that made a call would put ranks out of step. */
  static GroupDescription run(Group group) {
    GroupDescription now = GroupDescription.of(group);
    if (!now.isUp() && Decorators.unwrap(group) instanceof Generations rejoining) {
      rejoining.cache().evict();
    }
    return now;
  }
}
