package io.nuvec.distributed.internal.util;

import java.lang.reflect.UndeclaredThrowableException;

/** Throws again what code that declares no exception has thrown. */
public final class Unchecked {
  private Unchecked() {}

  /** Throws an {@link Error}, and returns anything else for the caller to throw. */
  public static RuntimeException of(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    // An application's combiner, written in Kotlin say, can throw what it does not declare.
    return thrown instanceof RuntimeException unchecked
        ? unchecked
        : new UndeclaredThrowableException(thrown, thrown.toString());
  }
}
