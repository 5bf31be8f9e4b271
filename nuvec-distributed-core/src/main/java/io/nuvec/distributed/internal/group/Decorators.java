package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.Group;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds this library's group behind an application's proxies and wrappers. {@link Group} has no
 * method for that, but every wrapper passes {@code health()} on, so this sees where that arrives.
 */
public final class Decorators {
  private static final ThreadLocal<@Nullable List<Group>> REACHED = new ThreadLocal<>();

  private Decorators() {}

  /** The outermost group of this library within that one, or else that one. */
  public static Group unwrap(Group group) {
    if (group instanceof FormedGroup) {
      return group;
    }
    List<Group> reached = new ArrayList<>();
    REACHED.set(reached);
    try {
      var unused = group.health();
    } finally {
      REACHED.remove();
    }
    return reached.isEmpty() ? group : reached.get(0);
  }

  /** For the first line of {@code health()}. */
  public static void reached(Group group) {
    List<Group> reached = REACHED.get();
    if (reached != null) {
      reached.add(group);
    }
  }
}
