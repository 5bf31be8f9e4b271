package io.nuvec.distributed.registry;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.lifecycle.GroupCache;
import io.nuvec.distributed.internal.lifecycle.RegistryAccess;
import java.util.Objects;

/**
 * One configuration, and the groups formed from it: at most one for each backend. Safe for any
 * number of threads.
 *
 * <p>Its owner must close it, or the other ranks take this one's exit for a crash. {@link
 * Distributed} holds one for the whole process, and a Spring context has its own as a bean.
 */
public final class GroupRegistry implements AutoCloseable {
  static {
    RegistryAccess.install(registry -> ((GroupRegistry) registry).cache);
  }

  private final GroupCache cache;

  /** Creates one that has formed nothing yet. */
  public GroupRegistry(GroupConfig config) {
    Objects.requireNonNull(config, "config");
    cache = new GroupCache(() -> config);
  }

  /**
   * {@link #init(boolean, Backend)} with the settings {@code strict} and {@code backend}, which are
   * {@code false} and {@code any} unless set.
   */
  public Group init() {
    return cache.handleOf(cache.init());
  }

  /**
   * The backend's cached group if it is up, or else a new one, once all ranks have joined it.
   *
   * <p>{@link Backend#ANY} takes the ring if it is configured, else JACCL. A new group is cached
   * under its backend, and under {@code ANY} if that is free, and becomes the {@linkplain
   * #defaultGroup default}. Every cached group that is down is dropped and closed first. Threads
   * that call at once share one attempt, and get one group or one failure.
   *
   * <p>In an elastic group the result is one generation, so call this again, or its {@link
   * Group#current}, whenever that is down. The process keeps its place meanwhile, for {@code
   * call-timeout} at most, or for {@code timeout} once it has closed that generation. Closing the
   * result while it is up leaves the group.
   *
   * @param strict what happens if the backend is not configured: an error, or else a group of one,
   *     which is not cached
   * @throws DistributedConfigurationException if a setting is wrong, or is missing when strict
   * @throws GroupUnavailableException if a rank does not join within {@code form-timeout}
   * @throws GroupClosedException if the registry is closed, or the thread is interrupted
   */
  public Group init(boolean strict, Backend backend) {
    return cache.handleOf(cache.init(strict, Objects.requireNonNull(backend, "backend")));
  }

  /**
   * The group that formed last, from {@link #init()} if there is none yet. Once it has failed or
   * was closed it stays the default, and its calls keep throwing, until {@code init} replaces it.
   */
  public Group defaultGroup() {
    return cache.handleOf(cache.defaultGroup());
  }

  /** Closes its groups and cancels any forming, for good. Idempotent and bounded in time. */
  @Override
  public void close() {
    cache.close();
  }
}
