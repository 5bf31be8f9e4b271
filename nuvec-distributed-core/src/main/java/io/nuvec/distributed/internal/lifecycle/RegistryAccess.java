package io.nuvec.distributed.internal.lifecycle;

import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lets the starter reach the cache of a {@code GroupRegistry}, which has no public accessor. */
public final class RegistryAccess {
  private static volatile @Nullable Function<Object, GroupCache> accessor;

  private RegistryAccess() {}

  /** Called as {@code GroupRegistry} is initialized, and so before any instance of it exists. */
  public static void install(Function<Object, GroupCache> cacheOfRegistry) {
    accessor = cacheOfRegistry;
  }

  public static GroupCache cacheOf(Object registry) {
    return Objects.requireNonNull(accessor).apply(registry);
  }
}
