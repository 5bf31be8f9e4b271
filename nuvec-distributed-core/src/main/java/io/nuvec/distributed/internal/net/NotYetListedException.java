package io.nuvec.distributed.internal.net;

import java.io.IOException;

/**
 * A rank has refused this one's address, which a name on its list of hosts may yet come to give.
 */
public final class NotYetListedException extends IOException {
  private static final long serialVersionUID = 1;

  private final String why;

  NotYetListedException(String why) {
    super(why + ". " + Unlisted.DIALLERS_WAY_OUT);
    this.why = why;
  }

  /** Given what could not be done. */
  public WaitReason toWaitReason(String what) {
    return new WaitReason(what, why, Unlisted.DIALLERS_WAY_OUT);
  }
}
