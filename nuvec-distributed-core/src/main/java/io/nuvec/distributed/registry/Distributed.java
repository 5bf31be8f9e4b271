package io.nuvec.distributed.registry;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.lifecycle.Backends;
import io.nuvec.distributed.internal.lifecycle.GroupCache;
import java.util.Objects;

/**
 * Groups for plain Java: a {@link GroupRegistry} for the whole process, set from system properties
 * and the environment. A Spring context shares nothing with it.
 *
 * <p>A shutdown hook closes the groups from here, so a rank may simply exit after its last call.
 * Other shutdown hooks run at the same time, and cannot rely on them. Once the last group is
 * closed, the hook is removed.
 */
public final class Distributed {
  private static final GroupCache cache = new GroupCache(GroupConfig::fromEnvironment);
  private static final ExitHook exitHook = ExitHook.of(cache);

  private Distributed() {}

  /** As {@link GroupRegistry#init()}: {@code init(false, ANY)}, unless the settings differ. */
  public static Group init() {
    return exitHook.cover(() -> cache.init().handle());
  }

  /** As {@link GroupRegistry#init(boolean, Backend)}. */
  public static Group init(boolean strict, Backend backend) {
    Objects.requireNonNull(backend, "backend");
    return exitHook.cover(() -> cache.init(strict, backend).handle());
  }

  /**
   * Whether this machine could run the backend, configured or not. JACCL needs JNA on the class
   * path, the verbs library and a device; the others are always available. It never throws.
   */
  public static boolean isAvailable(Backend backend) {
    return Backends.isAvailable(backend);
  }

  /** As {@link GroupRegistry#defaultGroup()}. */
  public static Group defaultGroup() {
    return exitHook.cover(() -> cache.defaultGroup().handle());
  }

  /**
   * Forms a new group, which is neither cached nor the default. With no backend configured it is a
   * group of one, unless the configuration is strict. After a failure, {@link Group#current} forms
   * it again.
   *
   * <p>With {@code elastic.store} it is a member that follows the generations until it is closed:
   * take each from {@link Group#current}. It is returned once it has a place or is a spare.
   *
   * @throws DistributedConfigurationException if a setting is wrong, or is missing when strict
   * @throws GroupUnavailableException if a rank does not join within {@code form-timeout}
   */
  public static Group connect(GroupConfig config) {
    Objects.requireNonNull(config, "config");
    return exitHook.cover(() -> Backends.connect(config, exitHook));
  }

  /** A new group of one, whatever the environment says. */
  public static Group single() {
    return Backends.single().handle();
  }
}
