package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.condition.OS;

/** Decides whether a test that needs more than a JDK runs, skips or fails. */
public final class Prerequisites {
  private Prerequisites() {}

  public static boolean isCi() {
    return Boolean.getBoolean("nuvec.ci");
  }

  public static boolean isFullRun() {
    return Boolean.getBoolean("nuvec.full");
  }

  /** Skips with the reason where something is absent, except under CI, which fails. */
  public static void require(boolean present, String reason) {
    if (isCi()) {
      assertThat(present).as(reason).isTrue();
    }
    assumeTrue(present, reason);
  }

  /** Skips a long trial that only {@code .ci/run --full} has time for. */
  public static void requireFullRun() {
    assumeTrue(isFullRun(), "runs only under .ci/run --full");
  }

  /** The same for the cases of a test that vary its first ones. */
  public static void requireFullRunIf(boolean variation) {
    if (variation) {
      requireFullRun();
    }
  }

  /** Skips outside CI a test that needs root, much memory, much time or extra programs. */
  public static void requireCi(String needs) {
    assumeTrue(isCi(), "runs only under .ci/run: needs " + needs);
  }

  /** Skips on Windows a test that needs what only Linux, macOS and their like have. */
  public static void requireUnix(String needs) {
    assumeTrue(!OS.WINDOWS.isCurrentOs(), "does not run on Windows: needs " + needs);
  }

  public static void requireLinux(String needs) {
    assumeTrue(OS.LINUX.isCurrentOs(), "runs only on Linux: needs " + needs);
  }
}
