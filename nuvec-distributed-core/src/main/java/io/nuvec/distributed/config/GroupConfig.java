package io.nuvec.distributed.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Configuration;
import io.nuvec.distributed.internal.config.RawSettings;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.config.UnknownNames;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one rank: the properties under {@code nuvec.distributed}. Immutable.
 *
 * <p>Values are checked when a config is built. A hostfile or device file is read each time a group
 * is formed. An error names the setting, its value and where that came from, but neither an error
 * nor {@link #toString} ever shows the key.
 *
 * <pre>{@code
 * GroupConfig config =
 *     GroupConfig.builder().rank(0).ringHosts("10.0.0.1:32323", "10.0.0.2:32323").build();
 * }</pre>
 */
public final class GroupConfig {

  static {
    ConfigAccess.install(
        config -> ((GroupConfig) config).configuration, builder -> ((Builder) builder).raw);
  }

  private final Configuration configuration;

  private GroupConfig(RawSettings raw) {
    configuration = new Configuration(raw);
  }

  /** A builder with nothing set, which takes nothing from the environment unless told to. */
  public static Builder builder() {
    return new Builder(new RawSettings());
  }

  /**
   * The settings of this process. Strongest first: system properties, {@code NUVEC_DISTRIBUTED_*},
   * then MLX's variables ({@code MLX_*}, {@code JACCL_*}).
   *
   * @throws DistributedConfigurationException if a name under {@code nuvec.distributed} is no
   *     setting, or if a value is bad or contradicts another
   */
  public static GroupConfig fromEnvironment() {
    RawSettings raw = RawSettings.ofThisProcess();
    if (!raw.isStandalone()) {
      UnknownNames.inThisProcess().requireNone();
    }
    return new GroupConfig(raw);
  }

  /**
   * The settings that a look-up gives, and no others. See {@link Builder#read}.
   *
   * @throws DistributedConfigurationException if a value is bad, or contradicts another
   */
  public static GroupConfig from(Function<String, @Nullable String> lookup) {
    return builder().read("the look-up given to GroupConfig", lookup).build();
  }

  /** A builder that starts from these settings. */
  public Builder toBuilder() {
    return new Builder(configuration.raw());
  }

  /** The backend that is asked for, by default {@link Backend#ANY}. */
  public Backend backend() {
    return configuration.backend();
  }

  /** Whether it is an error, and not a group of one, if that backend is not set. */
  public boolean isStrict() {
    return configuration.isStrict();
  }

  /** The limit on a peer's silence, by default 30 seconds. */
  public Duration timeout() {
    return configuration.settings().timeout();
  }

  /** The limit on forming a group, by default {@link #timeout}. */
  public Duration formTimeout() {
    return configuration.settings().formTimeout();
  }

  /** The limit on waiting for a live peer to make a call, by default 10 minutes. */
  public Duration callTimeout() {
    return configuration.settings().callTimeout();
  }

  /** The settings that were given, with the key masked. */
  @Override
  public String toString() {
    return "GroupConfig" + configuration.raw();
  }

  /**
   * Gathers settings. A later call overrides an earlier one, so read the weakest source first. The
   * ways of finding the other ranks (hosts, a hostfile, a coordinator, an address exchange and a
   * store) override each other. Not safe for use by several threads.
   */
  public static final class Builder {
    private static final String ORIGIN = "GroupConfig.Builder";

    private final RawSettings raw;

    private Builder(RawSettings raw) {
      this.raw = raw;
    }

    /**
     * Takes every setting that a source has.
     *
     * @param origin names the source in errors, such as {@code "cluster.properties"}
     * @param lookup from a full name, such as {@code nuvec.distributed.form-timeout}, to its value
     *     or null. It is used only during this call.
     */
    public Builder read(String origin, Function<String, @Nullable String> lookup) {
      raw.read(origin, lookup);
      return this;
    }

    /**
     * Takes every setting that environment variables give: MLX's, and over them {@code
     * NUVEC_DISTRIBUTED_*}. A rank from {@code mpirun}, Slurm or a Kubernetes indexed Job is used
     * only if no source at all sets one.
     *
     * @param variables such as {@code System::getenv}. It is used only during this call.
     */
    public Builder readVariables(Function<String, @Nullable String> variables) {
      raw.readVariables(variables);
      return this;
    }

    /**
     * Sets any setting, such as {@code set("jaccl.queue-pair", "rc")}.
     *
     * @param name with or without {@code nuvec.distributed.}
     * @throws DistributedConfigurationException if there is no such setting
     */
    public Builder set(String name, String value) {
      return set(Setting.require(name), value);
    }

    /** Sets the backend to ask for. */
    public Builder backend(Backend backend) {
      return set(Setting.BACKEND, backend.name());
    }

    /** Sets whether it is an error, and not a group of one, if the backend is not set. */
    public Builder strict(boolean strict) {
      return set(Setting.STRICT, Boolean.toString(strict));
    }

    /**
     * Sets whether this process is a group of one whatever else is set, as for a test. The other
     * settings, but for {@code app-version}, are then neither checked nor used.
     */
    public Builder standalone(boolean standalone) {
      return set(Setting.STANDALONE, Boolean.toString(standalone));
    }

    /** Sets this process's rank, counted from 0. */
    public Builder rank(int rank) {
      return set(Setting.RANK, Integer.toString(rank));
    }

    /** Sets the number of ranks, for a coordinator or an address exchange. */
    public Builder size(int size) {
      return set(Setting.SIZE, Integer.toString(size));
    }

    /** Sets the ring's {@code host:port} for each rank. Ranges such as {@code a-{0..3}} expand. */
    public Builder ringHosts(String... hosts) {
      return set(Setting.RING_HOSTS, String.join(",", hosts));
    }

    /** Sets the ring's hostfile. */
    public Builder ringHostfile(Path hostfile) {
      return set(Setting.RING_HOSTFILE, hostfile.toString());
    }

    /**
     * Sets the {@code host:port} at which rank 0 listens, and tells the others each other's
     * addresses. It takes the place of a list of hosts, and needs {@link #rank} and {@link #size}.
     */
    public Builder ringCoordinator(String address) {
      return set(Setting.RING_COORDINATOR, address);
    }

    /**
     * Lets the application pass the ranks' addresses around, by whatever means it has. It takes the
     * place of a list of hosts, and needs {@link #rank} and {@link #size}.
     *
     * @param exchange is given this rank's {@code host:port}, and returns every rank's in rank
     *     order. It runs once each time the group forms, on a thread of its own, while the port is
     *     already held. It is interrupted after {@code form-timeout}. A group of one never calls
     *     it.
     */
    public Builder addressExchange(Function<String, List<String>> exchange) {
      raw.setAddressExchange(Objects.requireNonNull(exchange, "exchange"));
      return this;
    }

    /**
     * Makes the group elastic, with its roster in this store. The group never closes the store. For
     * a folder, use {@code set("elastic.store", "file:FOLDER")}.
     */
    public Builder elasticStore(RosterStore store) {
      raw.setStore(Objects.requireNonNull(store, "store"), ORIGIN);
      return this;
    }

    /** Sets JACCL's device file. */
    public Builder jacclDevices(Path deviceFile) {
      return set(Setting.JACCL_DEVICES, deviceFile.toString());
    }

    /** Sets the {@code host:port} at which JACCL's rank 0 listens for the others. */
    public Builder jacclCoordinator(String address) {
      return set(Setting.JACCL_COORDINATOR, address);
    }

    /** Sets the limit on a peer's silence. */
    public Builder timeout(Duration timeout) {
      return set(Setting.TIMEOUT, timeout.toString());
    }

    /** Sets the limit on forming a group. */
    public Builder formTimeout(Duration formTimeout) {
      return set(Setting.FORM_TIMEOUT, formTimeout.toString());
    }

    /** Sets the limit on waiting for a live peer to make a call. */
    public Builder callTimeout(Duration callTimeout) {
      return set(Setting.CALL_TIMEOUT, callTimeout.toString());
    }

    /** Sets the secret that all ranks share: 16 bytes or more, besides white space around it. */
    public Builder key(String key) {
      return set(Setting.KEY, key);
    }

    /** Sets the version that other members see in {@code Member.version()}. Theirs may differ. */
    public Builder appVersion(String version) {
      return set(Setting.APP_VERSION, version);
    }

    /** Sets a label that all ranks must share, such as the job's name. */
    public Builder groupId(String groupId) {
      return set(Setting.GROUP_ID, groupId);
    }

    /**
     * Checks the settings. The builder can be used again.
     *
     * @throws DistributedConfigurationException if a value is bad, or contradicts another
     */
    public GroupConfig build() {
      return new GroupConfig(raw);
    }

    private Builder set(Setting setting, String value) {
      raw.set(setting, value, ORIGIN);
      return this;
    }
  }
}
