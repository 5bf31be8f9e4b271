package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.DistributedConfigurationException;

/** What an error points at: a setting's value, a part of it, or a line of the file it names. */
public interface Position {
  /** The words that open the error. */
  String where();

  /** A part of this, such as "line 3" or "entry 2". */
  default Position at(String part) {
    return () -> where() + ": " + part;
  }

  /** The problem is one or more sentences, and ends with the way out. */
  default DistributedConfigurationException error(String problem) {
    return new DistributedConfigurationException(where() + ": " + problem);
  }

  /** The same, with the problem as for {@link String#format}. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be one more dependency.
  default DistributedConfigurationException error(String format, Object... arguments) {
    return error(format.formatted(arguments));
  }
}
