package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupStatus;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.internal.group.Calls;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.GroupHandle;
import io.nuvec.distributed.internal.group.HandleSource;
import io.nuvec.distributed.internal.group.Submissions;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.rendezvous.PracticePair;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A group that outlives its generations: it stands for the default group of a cache, which it owns.
 * Its rank and size are those of the newest generation.
 */
public final class Generations implements HandleSource, GroupRuntime.Following {
  private static final Logger log = LoggerFactory.getLogger(Generations.class);

  private final GroupHandle handle = new GroupHandle(this);
  private final GroupCache cache;
  private final Lifecycle lifecycle;

  private final @Nullable String elasticName;
  private final int configuredRank;
  private final int configuredSize;
  private final Map<String, String> configuredDetails;

  /** The generation that served the last direct call, until a caller has learnt of its end. */
  private final AtomicReference<@Nullable Communicator> served = new AtomicReference<>();

  private volatile BiConsumer<Communicator, Duration> beforeLending = (group, wait) -> {};

  /** One that forms nothing until it is started. Bad settings throw here. */
  public Generations(GroupCache cache) {
    this.cache = cache;
    lifecycle = cache.lifecycle();
    GroupConfig config = cache.config();
    Selection selection = ConfigAccess.of(config).select(config.isStrict(), config.backend());
    if (selection instanceof Selection.Chosen chosen) {
      elasticName = chosen.layout() instanceof ElasticLayout layout ? layout.name() : null;
      configuredRank = chosen.layout().rank();
      configuredSize = chosen.layout().size();
      configuredDetails = Map.of("backend", chosen.backend().name().toLowerCase(Locale.ROOT));
    } else {
      elasticName = null;
      configuredRank = 0;
      configuredSize = 1;
      configuredDetails = Map.of();
    }
    lifecycle.observe(new FailureLog());
  }

  /** One with a cache of its own. */
  public Generations(GroupConfig config) {
    this(new GroupCache(() -> config));
  }

  /** Starts a member of an elastic group, and returns once it has a place or is a spare. */
  static Generations joinElastic(GroupConfig config) {
    Generations group = new Generations(config);
    try {
      group.cache.initUnlessSpare();
      group.start(/* wait= */ false, /* reform= */ true);
      return group;
    } catch (RuntimeException | Error e) {
      group.close();
      throw e;
    }
  }

  @Override
  public void start(boolean wait, boolean reform) {
    if (isElastic()) {
      log.info("This process is a member of the elastic group '{}'", elasticName);
    } else if (wait || configuredSize == 1) {
      cache.init();
    }
    if (!wait || reform || isElastic()) {
      cache.loop().follow(reform || isElastic());
    }
  }

  @Override
  public Communicator communicator(Duration wait) {
    return lifecycle.awaitUp(wait);
  }

  @Override
  public boolean isElastic() {
    return elasticName != null;
  }

  @Override
  public boolean isUpOrChanging() {
    lifecycle.refresh();
    Lifecycle.State state = lifecycle.state();
    return state.live() != null || state.isChanging();
  }

  public boolean isClosed() {
    return lifecycle.isClosed();
  }

  /** For tests: closes an elastic group's member so that the others take it for dead. */
  public void crash(String message) {
    cache.member().ifPresent(member -> member.crashOnClose(message));
    close();
  }

  /** What a handle that follows the generations stands for, or null for any other group. */
  public static @Nullable Generations behind(Group group) {
    return group instanceof GroupHandle own && own.source() instanceof Generations followed
        ? followed
        : null;
  }

  @Override
  public Group handle() {
    return handle;
  }

  @Override
  public void practise(Consumer<Communicator> work) {
    PracticePair.run(/* sharedMemory= */ false, work);
    if (ConfigAccess.of(cache.config()).settings().sharedMemory()) {
      PracticePair.run(/* sharedMemory= */ true, work);
    }
  }

  @Override
  public boolean isSpare() {
    return lifecycle.state().live() == null && !isClosed() && cache.isSpare();
  }

  @Override
  public void evict() {
    cache.evict();
  }

  @Override
  public void observe(GroupObserver observer) {
    lifecycle.observe(observer);
  }

  @Override
  public long failures() {
    return lifecycle.failures();
  }

  @Override
  public CallStatistics statistics() {
    return cache.statistics();
  }

  @Override
  public List<String> recentCalls() {
    Communicator group = lifecycle.state().latest();
    return group == null ? List.of() : group.recentCalls();
  }

  @Override
  public List<MemberChange> changes() {
    return cache.changes();
  }

  @Override
  public List<Integer> missingRanks() {
    return cache.missingRanks();
  }

  @Override
  public int rank() {
    Communicator group = lifecycle.state().latest();
    return group == null ? configuredRank : group.rank();
  }

  @Override
  public int size() {
    Communicator group = lifecycle.state().latest();
    return group == null ? configuredSize : group.size();
  }

  @Override
  public List<Member> members() {
    Communicator group = lifecycle.state().latest();
    return group == null
        ? IntStream.range(0, size())
            .mapToObj(rank -> Member.of(Integer.toString(rank), null))
            .toList()
        : group.members();
  }

  @Override
  public long generation() {
    Communicator group = lifecycle.state().latest();
    return group == null ? 0 : group.generation();
  }

  @Override
  public Group current(Duration wait) {
    Communicator group = lifecycle.awaitUp(wait);
    beforeLending.accept(group, wait);
    return group.borrowedHandle();
  }

  @Override
  public void beforeLending(BiConsumer<Communicator, Duration> action) {
    beforeLending = action;
  }

  @Override
  public GroupHealth health() {

    GroupHealth health = lifecycle.state().health();
    Map<String, String> details =
        new LinkedHashMap<>(health.details().isEmpty() ? configuredDetails : health.details());
    if (elasticName != null) {
      details.put("name", elasticName);
    }
    if (isElastic() && !health.isUp() && !isClosed()) {
      details.put("place", "joining");
      cache.member().ifPresent(member -> details.putAll(member.details(/* works= */ false)));
    }
    return health.withDetails(details);
  }

  @Override
  public GroupStatus status() {
    Communicator group = lifecycle.state().latest();
    return group == null ? GroupStatus.of(members()) : group.status();
  }

  @Override
  public void abort(Throwable cause) {
    Communicator live = lifecycle.state().live();
    Monitor submittedTo = Submissions.servedByThisThread();
    // The error of work that has outlived its generation is no reason to fail the next.
    if (live != null && (submittedTo == null || !submittedTo.root().hasEnded())) {
      live.abort(cause);
    }
  }

  @Override
  public void close() {
    cache.close();
  }

  @Override
  public String toString() {
    return "rank " + rank() + " of " + size() + ", generation " + generation() + ", " + health();
  }

  @Override
  public Calls enter(Operation operation) {
    Communicator target = target();
    try {
      return target.enter(operation);
    } catch (DistributedException e) {
      acknowledge(target);
      throw e;
    }
  }

  /** A failure that only a future shows is not noted, as the caller may never look at it. */
  @Override
  public CompletableFuture<Void> submit(Consumer<Group> calls) {
    Communicator target = target();
    try {
      return target.submit(calls);
    } catch (DistributedException e) {
      acknowledge(target);
      throw e;
    }
  }

  @Override
  public void left(Communicator communicator, @Nullable DistributedException failure) {
    if (failure != null) {
      acknowledge(communicator);
    }
  }

  private Communicator target() {
    Communicator live = lifecycle.state().live();
    Monitor submittedTo = Submissions.servedByThisThread();
    if (submittedTo != null) {
      // Submitted work stays in its own generation, also when it calls this group.
      submittedTo.throwIfEnded();
      if (live != null && live.isServedByThisThread()) {
        return live;
      }
    }
    return live != null && live == served.get() ? live : changeTarget();
  }

  /** Moves on to the live generation, but never without a throw between two generations' calls. */
  private Communicator changeTarget() {
    while (true) {
      Communicator previous = served.get();
      Communicator live = lifecycle.state().live();
      if (live != null && (previous == null || previous == live)) {
        if (served.compareAndSet(previous, live)) {
          return live;
        }
      } else if (acknowledge(previous)) {
        if (previous != null) {
          previous.awaitEndOfSubmittedCall();
        }
        throw previous == null || live == null
            ? lifecycle.state().refusal()
            : generationChanged(previous, live);
      }
    }
  }

  /**
   * Notes that a caller is told of a generation's end, and returns false if another call got in
   * between. Telling submitted work does not count: whoever submitted it has yet to be stopped.
   */
  private boolean acknowledge(@Nullable Communicator ended) {
    return Submissions.servedByThisThread() != null || served.compareAndSet(ended, null);
  }

  private static DistributedException generationChanged(Communicator previous, Communicator live) {
    return new GroupUnavailableException(
        "the group has formed again since the last call (generation "
            + previous.generation()
            + " is now "
            + live.generation()
            + "), so other ranks may have lost their state. Nothing was sent. Bring the ranks"
            + " back in step and call again, best on a handle from current(wait).",
        previous.health().cause().orElse(null));
  }

  /** A failure between calls would otherwise be seen by nobody. */
  private static final class FailureLog implements GroupObserver {
    @Override
    public void failed(Communicator group, DistributedException cause) {
      log.warn("Generation {} of the group is down: {}", group.generation(), cause.getMessage());
    }
  }
}
