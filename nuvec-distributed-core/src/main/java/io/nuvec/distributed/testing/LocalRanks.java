package io.nuvec.distributed.testing;

import static java.util.stream.Collectors.joining;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.Limits;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.net.FreePorts;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs code on several ranks in this JVM: one thread each, in a real group on free loopback ports.
 * It takes no setting from the environment, and needs no particular test framework. Immutable.
 *
 * <pre>{@code
 * List<Integer> sums = LocalRanks.of(3).call(group -> {
 *   int[] value = {group.rank()};
 *   group.allSum(value);
 *   return value[0];
 * }); // [3, 3, 3]
 * }</pre>
 */
public final class LocalRanks {
  private static final Duration DEFAULT_LIMIT = Duration.ofSeconds(30);
  private static final List<Setting> OWN_SETTINGS =
      List.of(Setting.BACKEND, Setting.RANK, Setting.RING_HOSTS, Setting.RING_HOSTFILE);

  private final int size;
  private final Duration limit;
  private final Map<Setting, String> settings;

  private LocalRanks(int size, Duration limit, Map<Setting, String> settings) {
    this.size = size;
    this.limit = limit;
    this.settings = settings;
  }

  /**
   * That many ranks, with default settings and a time limit of 30 seconds.
   *
   * @throws IllegalArgumentException unless the size is from 1 to 1,024
   */
  public static LocalRanks of(int size) {
    if (size < 1 || size > Limits.RANKS) {
      throw new IllegalArgumentException(
          "size is %s. Give a number from 1 to %s.".formatted(size, Limits.RANKS));
    }
    return new LocalRanks(size, DEFAULT_LIMIT, Map.of());
  }

  /**
   * A copy with another limit on each {@link #run} or {@link #call}, forming included.
   *
   * @throws IllegalArgumentException unless the limit is more than zero
   */
  public LocalRanks within(Duration limit) {
    if (limit.isNegative() || limit.isZero()) {
      throw new IllegalArgumentException("limit is " + limit + ". Give more than zero.");
    }
    return new LocalRanks(size, limit, settings);
  }

  /**
   * A copy in which every rank has this setting, such as {@code with("shared-memory", "false")}.
   *
   * @param name as for {@link GroupConfig.Builder#set}
   * @throws IllegalArgumentException for the backend, rank or hosts, which this class chooses
   * @throws io.nuvec.distributed.DistributedConfigurationException if there is no such setting
   */
  public LocalRanks with(String name, String value) {
    Setting setting = Setting.require(name);
    if (OWN_SETTINGS.contains(setting)) {
      throw new IllegalArgumentException(
          "LocalRanks chooses " + setting.property() + " itself. Leave it out.");
    }
    Map<Setting, String> changed = new EnumMap<>(Setting.class);
    changed.putAll(settings);
    changed.put(setting, value);
    return new LocalRanks(size, limit, changed);
  }

  /**
   * Forms a new group, runs the code on every rank, and closes the group once all have returned.
   *
   * @return each rank's result, in rank order
   * @throws RankFailureException with the first failure, or if time runs out. The other ranks are
   *     released from any call, and interrupted.
   */
  public <T extends @Nullable Object> List<T> call(Computation<T> computation) {
    List<GroupConfig> configs =
        properties().stream()
            .map(rank -> GroupConfig.builder().read("LocalRanks", rank::get).build())
            .toList();
    return RankThreads.forming(configs, computation).run(limit);
  }

  /** As {@link #call}, for code with no result. */
  public void run(Action action) {
    call(
        group -> {
          action.run(group);
          return true;
        });
  }

  /**
   * Starts that many members of an elastic group, with a store in memory, and returns while they
   * are still joining. Unless it is set, {@code elastic.join-delay} is 100 ms.
   */
  public LocalMembers elastic() {
    GroupConfig.Builder config =
        GroupConfig.builder()
            .set(Setting.RING_ADVERTISE.property(), "127.0.0.1")
            .set(Setting.ELASTIC_JOIN_DELAY.property(), "100ms");
    settings.forEach((setting, value) -> config.set(setting.property(), value));
    LocalMembers members = new LocalMembers(config.elasticStore(new MemoryStore()).build(), limit);
    IntStream.range(0, size).forEach(member -> members.add());
    return members;
  }

  /**
   * For ranks that the test starts itself, such as Spring contexts: each rank's properties by their
   * full names, in rank order. Every call chooses new ports. A rank waits for the others as it
   * forms, so start them at the same time, or in the background.
   */
  public List<Map<String, String>> properties() {
    String hosts =
        FreePorts.ring(size, 1).stream().map(rank -> rank.get(0).toString()).collect(joining(","));
    return IntStream.range(0, size).mapToObj(rank -> propertiesOf(rank, hosts)).toList();
  }

  /**
   * Fails a rank for good, from any thread. The other ranks' calls, also those in progress, throw a
   * {@link io.nuvec.distributed.PeerFailedException} that names it, and so do its own.
   *
   * @param group what {@link #run} or {@link #call} gave that rank
   * @throws IllegalArgumentException for any other group
   */
  public static void fail(Group group) {
    RankThreads.fail(group);
  }

  private Map<String, String> propertiesOf(int rank, String hosts) {
    Map<String, String> properties = new HashMap<>();
    settings.forEach((setting, value) -> properties.put(setting.property(), value));
    // The application's other tests may run alone, by a setting that these ranks would read too.
    properties.put(Setting.STANDALONE.property(), "false");
    properties.put(Setting.BACKEND.property(), "ring");
    properties.put(Setting.RANK.property(), Integer.toString(rank));
    properties.put(Setting.RING_HOSTS.property(), hosts);
    return Map.copyOf(properties);
  }

  /** What each rank does. */
  @FunctionalInterface
  public interface Action {
    /** Runs on the rank's own thread. */
    void run(Group group) throws Exception;
  }

  /**
   * What each rank computes.
   *
   * @param <T> the result, which may be null
   */
  @FunctionalInterface
  public interface Computation<T extends @Nullable Object> {
    /** Runs on the rank's own thread. */
    T compute(Group group) throws Exception;
  }
}
