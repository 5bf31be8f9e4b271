package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.ExchangeLayout;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.elastic.ElasticMember;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The groups formed from one configuration, by backend, and the choice of the default among them.
 * It also keeps what outlasts a generation: the totals, and the membership of an elastic group.
 */
public class GroupCache implements AutoCloseable {
  private final Supplier<GroupConfig> configs;
  private final CallStatistics statistics = new CallStatistics();
  private final Lifecycle lifecycle = new Lifecycle();
  private final MemberHistory history = new MemberHistory();
  private final MissingRanks missing = new MissingRanks();
  private final FormingLoop loop = new FormingLoop(lifecycle, this::requestNext);

  // Written under the lifecycle's lock.
  private final Map<Backend, Communicator> cached = new EnumMap<>(Backend.class);
  private volatile @Nullable Backend defaultBackend;
  private volatile long highestGeneration;
  private volatile @Nullable ElasticMember member;

  private volatile boolean waitsAsSpare = true;

  /** The configuration is asked for whenever there is a backend to select. */
  public GroupCache(Supplier<GroupConfig> configs) {
    this.configs = configs;
    lifecycle.observe(history);
    lifecycle.observe(missing);
  }

  /** Totals over all generations. */
  public CallStatistics statistics() {
    return statistics;
  }

  public void observe(GroupObserver observer) {
    lifecycle.observe(observer);
  }

  public Communicator init() {
    GroupConfig config = config();
    return init(config.isStrict(), config.backend());
  }

  public Communicator init(boolean strict, Backend wanted) {
    return request(strict, wanted).await();
  }

  /** The default group, up or not. Only the first call can form one. */
  public Communicator defaultGroup() {
    Communicator group = lifecycle.state().latest();
    return group != null ? group : init();
  }

  /**
   * What {@code init} returns. A member that follows the generations is not its caller's to end.
   */
  public Group handleOf(Communicator group) {
    return group.membership() != null && loop.isFollowing()
        ? group.borrowedHandle()
        : group.handle();
  }

  /** Drops every group that is down, and releases it in the background. Never blocks. */
  public void evict() {
    synchronized (lifecycle) {
      for (Communicator group : Set.copyOf(cached.values())) {
        if (!group.isUp() && !lifecycle.isClosed()) {
          lifecycle.refresh();
          loop.release(group);
          cached.values().removeIf(group::equals);
        }
      }
    }
  }

  @Override
  public void close() {
    Set<Communicator> groups = new HashSet<>(loop.stop());
    synchronized (lifecycle) {
      groups.addAll(cached.values());
    }
    // The default is not cached if nothing is configured.
    Optional.ofNullable(lifecycle.state().latest()).ifPresent(groups::add);
    groups.forEach(Communicator::close);
    loop.awaitStopped();
    member().ifPresent(ElasticMember::close);
  }

  GroupConfig config() {
    return configs.get();
  }

  Lifecycle lifecycle() {
    return lifecycle;
  }

  /** Under the lock, so that whoever has seen a generation also sees what changed in it. */
  List<MemberChange> changes() {
    synchronized (lifecycle) {
      return history.changes();
    }
  }

  List<Integer> missingRanks() {
    return missing.get();
  }

  FormingLoop loop() {
    return loop;
  }

  /** The latest membership of an elastic group, which may have ended. */
  Optional<ElasticMember> member() {
    return Optional.ofNullable(member);
  }

  boolean isSpare() {
    return member().filter(ElasticMember::isSpare).isPresent();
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

  /** Forms the first generation of a fixed group on this thread, in a cache that nobody shares. */
  Communicator connect(Selection.Chosen chosen) {
    Communicator group = form(config(), chosen.layout(), 0);
    synchronized (lifecycle) {
      install(chosen, group);
    }
    return group;
  }

  /** Forms a generation, on the loop's thread. Tests override it to inject faults. */
  Communicator form(GroupConfig config, Layout layout, long previousGeneration) {
    if (!(layout instanceof ElasticLayout elastic)) {
      return Backends.form(config, layout, previousGeneration, statistics, missing::report);
    }
    Optional<Communicator> group =
        member().flatMap(current -> current.nextGeneration(statistics, this::delayed));
    while (group.isEmpty()) {
      group = joinAnew(config, elastic).nextGeneration(statistics, this::delayed);
    }
    return group.get();
  }

  /** Finds the group, or has the loop form it. */
  FormingLoop.Attempt request(boolean strict, Backend wanted) {
    Communicator known = lookUp(wanted);
    if (known != null) {
      return loop.found(known);
    }
    GroupConfig config = config();
    if (!(Backends.select(config, strict, wanted) instanceof Selection.Chosen chosen)) {
      Communicator alone =
          wanted == config.backend()
              ? unconfiguredGroup(config)
              : Backends.alone(config, 1, new CallStatistics());
      return loop.found(alone);
    }
    Backend backend = chosen.backend();
    synchronized (lifecycle) {
      Communicator chosenGroup = lookUp(backend);
      if (chosenGroup != null) {
        cached.putIfAbsent(Backend.ANY, chosenGroup);
        return loop.found(chosenGroup);
      }
      return loop.request(
          backend,
          () -> form(config, chosen.layout(), highestGeneration),
          group -> install(chosen, group));
    }
  }

  /** A default group that is down is replaced by one of the same backend. */
  private void requestNext() {
    GroupConfig config = config();
    Backend last = defaultBackend;
    request(last != null || config.isStrict(), last != null ? last : config.backend());
  }

  private @Nullable Communicator lookUp(Backend wanted) {
    synchronized (lifecycle) {
      requireOpen();
      Communicator group = cached.get(wanted);
      if (group != null && !group.isUp()) {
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
  private Communicator unconfiguredGroup(GroupConfig config) {
    synchronized (lifecycle) {
      requireOpen();
      if (defaultBackend != null || !defaultIsDown()) {
        return Backends.alone(config, 1, new CallStatistics());
      }
      Communicator group = Backends.alone(config, highestGeneration + 1, statistics);
      makeDefault(group);
      return group;
    }
  }

  /** After leaving, a process comes back as a newcomer under the same name. */
  private ElasticMember joinAnew(GroupConfig config, ElasticLayout layout) {
    // Returns once its port is free.
    member().ifPresent(ElasticMember::close);
    String id = member().map(ElasticMember::id).orElseGet(layout::newMemberId);
    ElasticMember newcomer = new ElasticMember(ConfigAccess.of(config).settings(), layout, id);
    synchronized (lifecycle) {
      requireOpen();
      member = newcomer;
    }
    return newcomer;
  }

  private void delayed(DistributedException why) {
    lifecycle.formingFailed(why);
    if (!waitsAsSpare && isSpare()) {
      throw why;
    }
  }

  private void install(Selection.Chosen chosen, Communicator group) {
    Backend backend = chosen.backend();
    // A callback exchanges addresses through a framework, which decides itself when ranks restart.
    if (!(chosen.layout() instanceof ExchangeLayout)) {
      group.succeedWith(new AskedGenerations(this, backend, group));
    }
    evict();
    makeDefault(group);
    defaultBackend = backend;
    cached.put(backend, group);
    cached.putIfAbsent(Backend.ANY, group);
  }

  private void makeDefault(Communicator group) {
    highestGeneration = Math.max(highestGeneration, group.generation());
    lifecycle.formed(group);
  }

  private boolean defaultIsDown() {
    Communicator live = lifecycle.state().live();
    return live == null || !live.isUp();
  }

  private void requireOpen() {
    if (lifecycle.isClosed()) {
      throw new GroupClosedException("the group registry is closed");
    }
  }
}
