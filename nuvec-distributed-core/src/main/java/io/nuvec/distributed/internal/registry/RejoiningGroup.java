package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.collective.FunnelGroup;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.group.FormedGroup;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A group that outlives failures: it stands for the default group of a cache, which it owns. */
public final class RejoiningGroup extends ForwardingGroup {
  private final GroupCache cache;
  private final Standing standing = new Standing();
  private final int configuredRank;
  private final int configuredSize;
  private final Map<String, String> configuredDetails;

  /** The generation that served the last direct call, until a caller has learnt of its end. */
  private final AtomicReference<@Nullable Group> served = new AtomicReference<>();

  private RejoiningGroup(GroupCache cache) {
    this.cache = cache;
    GroupConfig config = cache.config();
    Selection selection = ConfigAccess.of(config).select(config.isStrict(), config.backend());
    if (selection instanceof Selection.Chosen chosen) {
      configuredRank = chosen.layout().rank();
      configuredSize = chosen.layout().size();
      configuredDetails = Map.of("backend", chosen.backend().name().toLowerCase(Locale.ROOT));
    } else {
      configuredRank = 0;
      configuredSize = 1;
      configuredDetails = Map.of();
    }
  }

  /**
   * Starts one. Bad settings throw here, however it starts.
   *
   * @param inBackground whether to return at once, and try until the first generation forms. A
   *     group of one is always up on return.
   * @param reform whether to form again after each failure
   */
  public static RejoiningGroup start(GroupCache cache, boolean inBackground, boolean reform) {
    RejoiningGroup group = new RejoiningGroup(cache);
    cache.observe(group.standing);
    if (!inBackground || group.configuredSize == 1) {
      cache.init();
    }
    if (inBackground || reform) {
      Threads.daemon("nuvec-reform", new Reformer(cache, group.standing, reform)).start();
    }
    return group;
  }

  public GroupCache cache() {
    return cache;
  }

  /** The last calls of the newest generation, even if it has failed. */
  public List<String> recentCalls() {
    FormedGroup group = standing.latest();
    return group == null ? List.of() : group.recentCalls();
  }

  @Override
  public int rank() {
    Group group = standing.latest();
    return group == null ? configuredRank : group.rank();
  }

  @Override
  public int size() {
    Group group = standing.latest();
    return group == null ? configuredSize : group.size();
  }

  @Override
  public List<Member> members() {
    Group group = standing.latest();
    return group == null ? super.members() : group.members();
  }

  @Override
  public long generation() {
    Group group = standing.latest();
    return group == null ? 0 : group.generation();
  }

  @Override
  public FormedGroup current(Duration wait) {
    return standing.awaitUp(wait);
  }

  @Override
  public GroupHealth health() {
    GroupHealth health = standing.health();
    return health.details().isEmpty() ? health.withDetails(configuredDetails) : health;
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
  FunnelGroup target() {
    FunnelGroup live = standing.live();
    return live != null && live == served.get() ? live : changeTarget();
  }

  @Override
  DistributedException failed(FunnelGroup target, DistributedException failure) {
    served.compareAndSet(target, null);
    return failure;
  }

  /** Moves on to the live generation, but never without a throw between two generations' calls. */
  private FunnelGroup changeTarget() {
    while (true) {
      Group previous = served.get();
      FunnelGroup live = standing.live();
      if (live != null && (previous == null || previous == live)) {
        if (served.compareAndSet(previous, live)) {
          return live;
        }
      } else if (served.compareAndSet(previous, null)) {
        throw previous == null || live == null ? standing.refusal() : crossing(previous, live);
      }
    }
  }

  private static DistributedException crossing(Group previous, Group live) {
    return new GroupUnavailableException(
        "the group has formed again since the last call (generation "
            + previous.generation()
            + " is now "
            + live.generation()
            + "), so other ranks may have lost their state. Nothing was sent. Bring the ranks"
            + " back in step and call again, best on a handle from current(wait).",
        previous.health().cause().orElse(null));
  }
}
