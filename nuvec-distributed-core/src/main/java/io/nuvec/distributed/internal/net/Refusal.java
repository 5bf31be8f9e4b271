package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;

/**
 * Why a process that runs this library cannot be in a group with this one. A dial throws it as the
 * cause of a {@link DistributedConfigurationException}.
 */
public final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  private final Kind kind;

  Refusal(Kind kind, String why) {
    super(why);
    this.kind = kind;
  }

  enum Kind {
    VERSION,
    SECRET,
    /** Settings, ranks or keys differ, or an address is not listed. */
    OTHER
  }

  /** Whether a dial threw this because the peer speaks another version of the wire. */
  public static boolean isOfAnotherVersion(Throwable thrown) {
    return thrown.getCause() instanceof Refusal refusal && refusal.kind == Kind.VERSION;
  }

  /**
   * Whether a dial threw this because the peer does not know the secret of {@link
   * Identity#proving}. Their settings and their keys agree.
   */
  public static boolean isOfAnotherSecret(Throwable thrown) {
    return thrown.getCause() instanceof Refusal refusal && refusal.kind == Kind.SECRET;
  }

  String why() {
    return String.valueOf(getMessage());
  }

  DistributedConfigurationException toException() {
    return new DistributedConfigurationException(why(), this);
  }
}
