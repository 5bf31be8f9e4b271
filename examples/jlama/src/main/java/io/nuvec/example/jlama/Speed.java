package io.nuvec.example.jlama;

import java.util.Locale;

/** Times the tokens after the first, which also waits for the prompt to be read. */
final class Speed {
  private final ShardedLlama model;
  private int tokens;
  private long start;
  private long inCallsAtStart;
  private long nanos;
  private long nanosInCalls;

  Speed(ShardedLlama model) {
    this.model = model;
  }

  void countToken() {
    if (tokens++ == 0) {
      start = System.nanoTime();
      inCallsAtStart = model.nanosInCalls();
    } else {
      nanos = System.nanoTime() - start;
      nanosInCalls = model.nanosInCalls() - inCallsAtStart;
    }
  }

  @Override
  public String toString() {
    return tokens < 2
        ? "too few tokens to time"
        : String.format(
            Locale.ROOT,
            "%d tokens, %.1f a second, %.1f%% of the time in the group's calls",
            tokens,
            (tokens - 1) * 1e9 / nanos,
            100.0 * nanosInCalls / nanos);
  }
}
