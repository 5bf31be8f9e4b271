package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import java.util.List;

/** The settings of one backend. Creating them checks every value but the contents of files. */
interface BackendSettings {
  Backend backend();

  /** The backend as the subject of a sentence, such as "The ring". */
  String title();

  /** What must still be set before this backend can be used, each with the names that set it. */
  List<String> missing();

  /** Whether the user has set anything that only makes sense with this backend. */
  boolean isPartlySet();

  /** Reads the backend's files anew. Nothing may be {@link #missing}. */
  Selection.Chosen choose();
}
