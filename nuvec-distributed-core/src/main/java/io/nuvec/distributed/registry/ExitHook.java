package io.nuvec.distributed.registry;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.elastic.ElasticMember;
import io.nuvec.distributed.internal.elastic.LinkedGeneration;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.internal.lifecycle.GroupCache;
import io.nuvec.distributed.internal.lifecycle.GroupObserver;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

  /** What is forming or open, and how to close it. A group that is down may still owe a goodbye. */
  private final Map<Object, Runnable> open = new HashMap<>();

  private @Nullable Thread registered;

  private ExitHook(GroupCache cache) {
    this.cache = cache;
  }

  /** One that closes this cache too. */
  static ExitHook of(GroupCache cache) {
    ExitHook hook = new ExitHook(cache);
    cache.observe(hook);
    return hook;
  }

  /** Forms a group, and covers it from now until it is released. */
  Group cover(Supplier<Group> form) {
    Object forming = new Object();
    add(forming, () -> {});
    try {
      Group group = form.get();
      Generations followed = Generations.behind(group);
      if (followed != null) {
        coverUntilClosed(followed);
      } else {
        formed(Objects.requireNonNull(Communicator.behind(group)));
      }
      return group;
    } finally {
      remove(forming);
    }
  }

  @Override
  public void formed(Communicator group) {
    if (group.membership() instanceof LinkedGeneration elastic) {
      ElasticMember member = elastic.member();
      if (add(member, member::close)) {
        member.whenClosed(() -> remove(member));
      }
    } else if (group.size() > 1 && add(group, group::close)) {
      // A fixed group of one has nobody to tell, and need not be closed.
      group.whenReleased(() -> remove(group));
    }
  }

  private void coverUntilClosed(Generations group) {
    add(group, group::close);
    group.observe(
        new GroupObserver() {
          @Override
          public void closed() {
            remove(group);
          }
        });
  }

  private synchronized boolean add(Object key, Runnable close) {
    boolean added = open.putIfAbsent(key, close) == null;
    updateRegistration();
    return added;
  }

  private synchronized void remove(Object key) {
    open.remove(key);
    updateRegistration();
  }

  private void updateRegistration() {
    boolean needed = !open.isEmpty();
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
    List<Runnable> closers;
    synchronized (this) {
      closers = List.copyOf(open.values());
    }
    cache.close();
    closers.forEach(Runnable::run);
  }
}
