package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import java.util.List;

/** Which backend the settings describe, if any. */
public sealed interface Selection {
  /** Which settings led to this result, in whole sentences. */
  String reason();

  /**
   * A backend is set. Its layout may be of one rank, which needs no forming.
   *
   * @param warnings each names a setting that was given but has no effect
   */
  record Chosen(Layout layout, String reason, List<String> warnings) implements Selection {
    Chosen(Layout layout, String reason) {
      this(layout, reason, List.of());
    }

    public Backend backend() {
      return layout.backend();
    }
  }

  /**
   * No backend that was tried is set, so this process is a group of one.
   *
   * @param partlySet whether some of the settings were there, which deserves a warning
   */
  record NotSet(String reason, boolean partlySet) implements Selection {}

  /** The user asked for a group of one, so no backend was tried. */
  record Standalone(String reason) implements Selection {}
}
