package io.nuvec.distributed.registry;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.registry.GroupCache;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.slf4j.LoggerFactory;

/** Closes groups as the JVM exits, so that other ranks hear a goodbye and not a crash. */
final class ExitHook {
  private final GroupCache cache;
  private final Set<Group> up = new HashSet<>();

  /** These may still owe a goodbye, as when another rank left first, but must not pile up. */
  private final Set<Group> down = Collections.newSetFromMap(new WeakHashMap<>());

  private ExitHook(GroupCache cache) {
    this.cache = cache;
  }

  static ExitHook install(GroupCache cache) {
    ExitHook hook = new ExitHook(cache);
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(hook::closeAll, "nuvec-exit"));
    } catch (IllegalStateException e) {
      LoggerFactory.getLogger(ExitHook.class).debug("The JVM is already exiting", e);
    }
    return hook;
  }

  void add(FormedGroup group) {
    synchronized (this) {
      up.add(group);
    }
    group.whenDown(() -> holdWeakly(group));
  }

  private synchronized void holdWeakly(Group group) {
    up.remove(group);
    down.add(group);
  }

  private void closeAll() {
    List<Group> groups;
    synchronized (this) {
      groups = new ArrayList<>(up);
      groups.addAll(down);
    }
    cache.close();
    groups.forEach(Group::close);
  }
}
