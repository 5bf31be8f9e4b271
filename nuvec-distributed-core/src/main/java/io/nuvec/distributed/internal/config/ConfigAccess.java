package io.nuvec.distributed.internal.config;

import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lets internals reach the inside of a {@code GroupConfig}, which has no public accessor. */
public final class ConfigAccess {
  private static @Nullable Function<Object, Configuration> accessor;
  private static @Nullable Function<Object, RawSettings> builderAccessor;

  private ConfigAccess() {}

  /** Called as {@code GroupConfig} is initialized, and so before any instance of it exists. */
  public static void install(
      Function<Object, Configuration> configurationOf, Function<Object, RawSettings> rawOfBuilder) {
    accessor = configurationOf;
    builderAccessor = rawOfBuilder;
  }

  public static Configuration of(Object groupConfig) {
    return Objects.requireNonNull(accessor).apply(groupConfig);
  }

  /** What a {@code GroupConfig.Builder} has gathered so far. */
  public static RawSettings rawOf(Object builder) {
    return Objects.requireNonNull(builderAccessor).apply(builder);
  }
}
