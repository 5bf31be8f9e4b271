package io.nuvec.distributed.registry;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.registry.GroupCache;
import io.nuvec.distributed.internal.registry.GroupObserver;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes groups as the JVM exits, so that other ranks hear a goodbye and not a crash.
 *
 * <p>It is registered only while a group is forming or open. A hook that stayed would keep the
 * library's class loader alive, as in a servlet container that redeploys.
 */
final class ExitHook implements GroupObserver {
  private static final Logger log = LoggerFactory.getLogger(ExitHook.class);

  private final GroupCache cache;

  /** One that is down may still owe a goodbye, as when another rank left first. */
  private final Set<Group> open = new HashSet<>();

  private int forming;
  private @Nullable Thread registered;

  private ExitHook(GroupCache cache) {
    this.cache = cache;
  }

  /** One that closes this cache too. */
  static ExitHook of(GroupCache cache) {
    ExitHook hook = new ExitHook(cache);
    cache.lifecycle().observe(hook);
    return hook;
  }

  /** Forms a group, and covers it from now until it is released. */
  Group cover(Supplier<FormedGroup> form) {
    countForming(1);
    try {
      FormedGroup group = form.get();
      formed(group);
      return group;
    } finally {
      countForming(-1);
    }
  }

  @Override
  public void formed(FormedGroup group) {
    // A group of one has nobody to tell, and need not be closed.
    if (group.size() > 1 && add(group)) {
      group.whenReleased(() -> remove(group));
    }
  }

  private synchronized void countForming(int change) {
    forming += change;
    updateRegistration();
  }

  private synchronized boolean add(Group group) {
    boolean added = open.add(group);
    updateRegistration();
    return added;
  }

  private synchronized void remove(Group group) {
    open.remove(group);
    updateRegistration();
  }

  private void updateRegistration() {
    boolean needed = forming > 0 || !open.isEmpty();
    try {
      if (needed && registered == null) {
        Thread hook = new Thread(this::closeAll, "nuvec-exit");
        Runtime.getRuntime().addShutdownHook(hook);
        registered = hook;
      } else if (!needed && registered != null) {
        Runtime.getRuntime().removeShutdownHook(registered);
        registered = null;
      }
    } catch (IllegalStateException e) {
      log.debug("The JVM is already exiting", e);
    }
  }

  private void closeAll() {
    List<Group> groups;
    synchronized (this) {
      groups = List.copyOf(open);
    }
    cache.close();
    groups.forEach(Group::close);
  }
}
