package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one rank gave {@link GroupOperations#invokeAllSettled}: a value, or the reason for none.
 *
 * @param <T> the type of the value
 */
public final class RankResult<T> {
  private final int rank;
  private final @Nullable T value;
  private final @Nullable DistributedException error;

  private RankResult(int rank, @Nullable T value, @Nullable DistributedException error) {
    this.rank = rank;
    this.value = value;
    this.error = error;
  }

  /** The result of a rank whose listener returned. */
  public static <T> RankResult<T> success(int rank, @Nullable T value) {
    return new RankResult<>(rank, value, null);
  }

  /** The result of a rank that has no value. */
  public static <T> RankResult<T> failure(int rank, DistributedException error) {
    return new RankResult<>(rank, null, Objects.requireNonNull(error, "error"));
  }

  /** Whose result this is. */
  public int rank() {
    return rank;
  }

  /** Whether it has a {@link #value}, and so no {@link #error}. */
  public boolean isSuccess() {
    return error == null;
  }

  /**
   * What the rank's listener returned.
   *
   * @throws DistributedException the {@link #error}, if there is one
   */
  public @Nullable T value() {
    if (error != null) {
      throw error;
    }
    return value;
  }

  /**
   * Why there is no value: an {@link InvocationTimeoutException} if the rank was too slow, a {@link
   * ListenerFailedException} if its listener threw, or the failure of a call that it made.
   */
  public Optional<DistributedException> error() {
    return Optional.ofNullable(error);
  }

  @Override
  public String toString() {
    return "rank " + rank + ": " + (error == null ? value : error);
  }
}
