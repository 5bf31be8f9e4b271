package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.elastic.ElasticMember;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.LifecycleState.Phase;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The groups formed from one configuration, by backend. It chooses the default among them, whose
 * state the {@link Lifecycle} holds.
 *
 * <p>Nothing blocks under the lock: groups are formed and released on the {@link FormingThread}.
 */
public final class GroupCache implements AutoCloseable {
  private final Supplier<GroupConfig> configs;
  private final ElasticSource source;
  private final CallStatistics statistics = new CallStatistics();
  private final Lifecycle lifecycle = new Lifecycle();
  private final Object lock = new Object();
  private final FormingThread forming = new FormingThread(lock);
  private final Map<Backend, Communicator> cached = new EnumMap<>(Backend.class);
  private final Set<Communicator> unreleased = ConcurrentHashMap.newKeySet();

  /** The default group's backend; null until one has formed. */
  private volatile @Nullable Backend defaultBackend;

  private volatile long highestGeneration;
  private volatile boolean waitsAsSpare = true;

  /** The configuration is asked for whenever there is a backend to select. */
  public GroupCache(Supplier<GroupConfig> configs) {
    this(configs, Backends::form);
  }

  GroupCache(Supplier<GroupConfig> configs, GenerationSource source) {
    this.configs = configs;
    this.source = new ElasticSource(source, this::delayed);
  }

  public GroupConfig config() {
    return configs.get();
  }

  /** Totals over all generations. */
  public CallStatistics statistics() {
    return statistics;
  }

  public Lifecycle lifecycle() {
    return lifecycle;
  }

  /** Empty unless an elastic group has been asked for. */
  Optional<ElasticMember> elasticMember() {
    return source.member();
  }

  public Communicator init() {
    GroupConfig config = config();
    return init(config.isStrict(), config.backend());
  }

  public Communicator init(boolean strict, Backend wanted) {
    Communicator known = lookUp(wanted);
    if (known != null) {
      return known;
    }
    GroupConfig config = config();
    if (!(Backends.select(config, strict, wanted) instanceof Selection.Chosen chosen)) {
      return wanted == config.backend() ? unconfiguredGroup() : Backends.single();
    }
    Backend backend = chosen.backend();
    FormingThread.Attempt attempt;
    synchronized (lock) {
      known = lookUp(backend);
      if (known != null) {
        cached.putIfAbsent(Backend.ANY, known);
        return known;
      }
      attempt =
          forming.join(
              backend,
              () -> source.form(config, chosen.layout(), highestGeneration, statistics),
              group -> install(backend, group));
    }
    return attempt.await();
  }

  /** As {@link #init()}, but returns as soon as this process is a spare of an elastic group. */
  void initUnlessSpare() {
    waitsAsSpare = false;
    try {
      init();
    } catch (GroupUnavailableException e) {
      if (!isSpare()) {
        throw e;
      }
    } finally {
      waitsAsSpare = true;
    }
  }

  /** Replaces a default group that is down with one of the same backend. */
  Communicator initAgain() {
    Backend backend = defaultBackend;
    return backend == null ? init() : init(true, backend);
  }

  /** The default group, up or not. Only the first call can form one. */
  public Communicator defaultGroup() {
    Communicator group = lifecycle.state().latest();
    return group != null ? group : init();
  }

  /** Drops every group that is down, and releases it in the background. Never blocks. */
  public void evict() {
    synchronized (lock) {
      if (isClosed()) {
        return;
      }
      for (Communicator group : Set.copyOf(cached.values())) {
        if (!group.health().isUp()) {
          lifecycle.refresh();
          forming.release(group, () -> unreleased.remove(group));
          cached.values().removeIf(group::equals);
        }
      }
    }
  }

  @Override
  public void close() {
    boolean first;
    synchronized (lock) {
      first = !isClosed();
      // Before the cancelling, so that nobody takes a cancelled attempt for one that failed.
      lifecycle.close();
      forming.cancelAttempts();
    }
    List<Communicator> groups = new ArrayList<>(unreleased);
    Communicator defaultGroup = lifecycle.state().latest();
    if (defaultGroup != null) {
      groups.add(defaultGroup);
    }
    groups.forEach(Communicator::close);
    forming.awaitUnwound();
    if (first) {
      source.close();
    }
  }

  private @Nullable Communicator lookUp(Backend wanted) {
    synchronized (lock) {
      requireOpen();
      Communicator group = cached.get(wanted);
      if (group != null && !group.health().isUp()) {
        evict();
        return null;
      }
      if (group != null && !group.equals(lifecycle.state().latest()) && defaultIsDown()) {
        defaultBackend = group.equals(cached.get(Backend.RING)) ? Backend.RING : Backend.JACCL;
        makeDefault(group);
      }
      return group;
    }
  }

  /**
   * A group of one where nothing is configured. It is never cached, and is the default only as long
   * as no real group has formed: in a failed one's place it would make sums silent no-ops.
   */
  private Communicator unconfiguredGroup() {
    synchronized (lock) {
      requireOpen();
      if (defaultBackend != null || !defaultIsDown()) {
        return Backends.single();
      }
      Communicator group = Communicator.alone(highestGeneration + 1, statistics);
      makeDefault(group);
      return group;
    }
  }

  private void delayed(DistributedException why) {
    lifecycle.formingFailed(why);
    if (!waitsAsSpare && isSpare()) {
      throw why;
    }
  }

  private boolean isSpare() {
    return elasticMember().filter(ElasticMember::isSpare).isPresent();
  }

  private void install(Backend backend, Communicator group) {
    evict();
    cached.put(backend, group);
    cached.putIfAbsent(Backend.ANY, group);
    unreleased.add(group);
    defaultBackend = backend;
    makeDefault(group);
  }

  private void makeDefault(Communicator group) {
    highestGeneration = Math.max(highestGeneration, group.generation());
    lifecycle.formed(group);
  }

  private boolean defaultIsDown() {
    return !lifecycle.state().health().isUp();
  }

  private boolean isClosed() {
    return lifecycle.state().phase() == Phase.CLOSED;
  }

  private void requireOpen() {
    if (isClosed()) {
      throw new GroupClosedException("the group registry is closed");
    }
  }
}
