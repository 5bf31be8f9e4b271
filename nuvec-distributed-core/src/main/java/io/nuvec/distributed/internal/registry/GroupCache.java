package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.FormedGroup;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The groups formed from one configuration, by backend, and the default among them.
 *
 * <p>Nothing blocks under the lock: forming and closing are the {@link Former}'s.
 */
public final class GroupCache implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(GroupCache.class);

  private final Supplier<GroupConfig> configs;
  private final CallStatistics statistics = new CallStatistics();
  private final Object lock = new Object();
  private final Former former = new Former(lock);
  private final Map<Backend, FormedGroup> cached = new EnumMap<>(Backend.class);
  private final Set<FormedGroup> unclosed = new HashSet<>();
  private final List<GroupObserver> observers = new ArrayList<>();

  private @Nullable FormedGroup defaultGroup;
  private boolean defaultFailed;
  private boolean closed;

  /** The default group's backend; null until one has formed. */
  private volatile @Nullable Backend defaultBackend;

  private volatile long generation;
  private volatile long failures;

  /** The configuration is asked for whenever there is a backend to select. */
  public GroupCache(Supplier<GroupConfig> configs) {
    this.configs = configs;
  }

  public GroupConfig config() {
    return configs.get();
  }

  /** Totals over all generations. */
  public CallStatistics statistics() {
    return statistics;
  }

  /** How often the default group has gone down, other than by {@link #close}. */
  public long failures() {
    return failures;
  }

  /** Adds an observer, and brings it up to date. */
  public void observe(GroupObserver observer) {
    synchronized (lock) {
      observers.add(observer);
      FormedGroup group = defaultGroup;
      if (group != null) {
        observer.formed(group);
        if (defaultFailed) {
          observer.failed(group, group.health().cause().orElseThrow());
        }
      }
      if (closed) {
        observer.closed();
      }
    }
  }

  public FormedGroup init() {
    GroupConfig config = config();
    return init(config.isStrict(), config.backend());
  }

  public FormedGroup init(boolean strict, Backend wanted) {
    FormedGroup known = lookUp(wanted);
    if (known != null) {
      return known;
    }
    GroupConfig config = config();
    if (!(Backends.select(config, strict, wanted) instanceof Selection.Chosen chosen)) {
      return wanted == config.backend() ? standIn() : Backends.single();
    }
    Backend backend = chosen.backend();
    Former.Attempt attempt;
    synchronized (lock) {
      known = lookUp(backend);
      if (known != null) {
        cached.putIfAbsent(Backend.ANY, known);
        return known;
      }
      attempt = former.join(backend, () -> form(config, chosen.layout()), g -> install(backend, g));
    }
    return attempt.await();
  }

  /** Replaces a default group that is down with one of the same backend. */
  FormedGroup initAgain() {
    Backend backend = defaultBackend;
    return backend == null ? init() : init(true, backend);
  }

  /** The default group, up or not. Only the first call can form one. */
  public FormedGroup defaultGroup() {
    synchronized (lock) {
      if (defaultGroup != null) {
        return defaultGroup;
      }
    }
    return init();
  }

  /** Drops every group that is down, and closes it in the background. Never blocks. */
  public void evict() {
    synchronized (lock) {
      if (closed) {
        return;
      }
      for (FormedGroup group : Set.copyOf(cached.values())) {
        if (!group.health().isUp()) {
          noteDown(group);
          cached.values().removeIf(entry -> entry.equals(group));
          former.execute(() -> retire(group));
        }
      }
    }
  }

  @Override
  public void close() {
    List<FormedGroup> groups;
    synchronized (lock) {
      if (!closed) {
        closed = true;
        // First, so that nobody takes a cancelled attempt for one that failed.
        tell(GroupObserver::closed);
        former.shutDown();
      }
      groups = new ArrayList<>(unclosed);
      if (defaultGroup != null) {
        groups.add(defaultGroup);
      }
    }
    groups.forEach(FormedGroup::close);
    former.awaitUnwound();
  }

  private @Nullable FormedGroup lookUp(Backend wanted) {
    synchronized (lock) {
      requireOpen();
      FormedGroup group = cached.get(wanted);
      if (group != null && !group.health().isUp()) {
        evict();
        return null;
      }
      if (group != null && !group.equals(defaultGroup) && defaultIsDown()) {
        makeDefault(group);
        defaultBackend = group.equals(cached.get(Backend.RING)) ? Backend.RING : Backend.JACCL;
      }
      return group;
    }
  }

  /**
   * A group of one where nothing is configured. It is never cached, and is the default only as long
   * as no real group has formed: in a failed one's place it would make sums silent no-ops.
   */
  private FormedGroup standIn() {
    synchronized (lock) {
      requireOpen();
      if (defaultBackend != null || !defaultIsDown()) {
        return Backends.single();
      }
      FormedGroup group = watched(ConnectedGroup.alone(generation + 1, statistics));
      adopt(group);
      return group;
    }
  }

  private FormedGroup form(GroupConfig config, Layout layout) {
    return watched(Backends.form(config, layout, generation, statistics));
  }

  private FormedGroup watched(FormedGroup group) {
    group.whenDown(() -> noteDown(group));
    return group;
  }

  private void install(Backend backend, FormedGroup group) {
    evict();
    cached.put(backend, group);
    cached.putIfAbsent(Backend.ANY, group);
    unclosed.add(group);
    defaultBackend = backend;
    adopt(group);
  }

  private void adopt(FormedGroup group) {
    generation = Math.max(generation, group.generation());
    makeDefault(group);
  }

  private void makeDefault(FormedGroup group) {
    if (defaultGroup != null) {
      noteDown(defaultGroup);
    }
    defaultGroup = group;
    defaultFailed = false;
    tell(observer -> observer.formed(group));
    // It may have gone down a moment ago, when it was not yet the default.
    noteDown(group);
  }

  /** Tells the observers, if this is the default group, it is down and they do not know. */
  private void noteDown(FormedGroup group) {
    synchronized (lock) {
      if (closed || defaultFailed || !group.equals(defaultGroup)) {
        return;
      }
      group
          .health()
          .cause()
          .ifPresent(
              cause -> {
                defaultFailed = true;
                failures = failures + 1;
                tell(observer -> observer.failed(group, cause));
              });
    }
  }

  private void tell(Consumer<GroupObserver> news) {
    for (GroupObserver observer : observers) {
      try {
        news.accept(observer);
      } catch (RuntimeException e) {
        // Such as a meter filter of the application's. The change of state must still complete.
        log.error("An observer of the group failed", e);
      }
    }
  }

  private void retire(FormedGroup group) {
    group.evict();
    synchronized (lock) {
      unclosed.remove(group);
    }
  }

  private boolean defaultIsDown() {
    return defaultGroup == null || !defaultGroup.health().isUp();
  }

  private void requireOpen() {
    if (closed) {
      throw new GroupClosedException("the group registry is closed");
    }
  }
}
