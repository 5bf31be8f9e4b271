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
  private static final ThreadLocal<@Nullable List<HandleSource>> REACHED = new ThreadLocal<>();

  private Decorators() {}

  /** The source of the outermost handle within that group, if there is one. */
  public static @Nullable HandleSource unwrap(Group group) {
    if (group instanceof GroupHandle handle) {
      return handle.source();
    }
    List<HandleSource> reached = new ArrayList<>();
    REACHED.set(reached);
    try {
      var unused = group.health();
    } finally {
      REACHED.remove();
    }
    return reached.isEmpty() ? null : reached.get(0);
  }

  static void reached(HandleSource source) {
    List<HandleSource> reached = REACHED.get();
    if (reached != null) {
      reached.add(source);
    }
  }
}
