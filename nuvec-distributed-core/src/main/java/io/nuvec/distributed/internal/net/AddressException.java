package io.nuvec.distributed.internal.net;

import java.io.IOException;

/** Why an address cannot be used, as a clause, and what the user can do about it. */
public final class AddressException extends IOException {
  private static final long serialVersionUID = 1;

  private final String wayOut;
  private final boolean permanent;

  private AddressException(String why, String wayOut, boolean permanent) {
    super(why);
    this.wayOut = wayOut;
    this.permanent = permanent;
  }

  /** Nothing that happens while this JVM runs will help. */
  static AddressException permanent(String why, String wayOut) {
    return new AddressException(why, wayOut, true);
  }

  /** A name may change, an interface come up, or a port become free. */
  static AddressException forNow(String why, String wayOut) {
    return new AddressException(why, wayOut, false);
  }

  /** A sentence without its full stop. */
  public String wayOut() {
    return wayOut;
  }

  public boolean isPermanent() {
    return permanent;
  }

  /** The whole message, given what could not be done. */
  public String explain(String what) {
    return "%s (%s). %s.".formatted(what, getMessage(), wayOut);
  }
}
