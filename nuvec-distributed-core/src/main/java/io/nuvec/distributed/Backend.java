package io.nuvec.distributed;

import java.util.Locale;

/** How the ranks of a group reach each other. */
public enum Backend {
  /** The ring if it is configured, else JACCL. */
  ANY,
  /** A ring of TCP connections, which MLX processes can share. */
  RING,
  /** RDMA verbs. */
  JACCL;

  /**
   * The backend of this name, in any letter case and ignoring spaces around it.
   *
   * @throws DistributedConfigurationException if the name is not any, ring or jaccl
   */
  public static Backend parse(String name) {
    for (Backend backend : values()) {
      if (backend.name().equals(name.strip().toUpperCase(Locale.ROOT))) {
        return backend;
      }
    }
    throw new DistributedConfigurationException(
        "nuvec.distributed.backend is '"
            + name
            + "', which is no backend. Use any, ring or jaccl.");
  }
}
