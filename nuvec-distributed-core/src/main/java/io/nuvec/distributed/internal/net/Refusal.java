package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;

/**
 * Why a process that runs this library cannot be in a group with this one. A dial throws it as the
 * cause of a {@link DistributedConfigurationException}.
 */
public final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  private final int wireVersion;

  Refusal(Greeting refused, String why) {
    super(why);
    wireVersion = refused.version();
  }

  /** Whether a dial threw this because the peer speaks another version of the wire. */
  public static boolean isOfAnotherVersion(Throwable thrown) {
    return thrown.getCause() instanceof Refusal refusal
        && refusal.wireVersion != WireVersion.CURRENT;
  }

  String why() {
    return String.valueOf(getMessage());
  }

  DistributedConfigurationException toException() {
    return new DistributedConfigurationException(why(), this);
  }
}
