package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import java.util.List;

/**
 * The settings of one backend, for one way of finding the other ranks. Creating them checks every
 * value but the contents of files.
 */
interface BackendSettings {
  Backend backend();

  /** What must still be set before this backend can be used, each with the names that set it. */
  default List<String> missing() {
    return List.of();
  }

  /** Reads the backend's files anew. Nothing may be {@link #missing}. */
  Selection.Chosen choose();

  /**
   * The settings of other ways, which a user might wrongly expect to have an effect on this one.
   */
  List<Setting> unused();
}
