package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.verbs.Verbs;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The JACCL backend. This class loads without JNA. */
public final class JacclBackend {
  private static final Logger log = LoggerFactory.getLogger(JacclBackend.class);

  private JacclBackend() {}

  /** Whether the verbs library loads and lists a device. Never throws. */
  public static boolean isAvailable() {
    try {
      return !Verbs.system().deviceNames().isEmpty();
    } catch (RuntimeException | LinkageError e) {
      log.debug("JACCL is not available", e);
      return false;
    }
  }
}
