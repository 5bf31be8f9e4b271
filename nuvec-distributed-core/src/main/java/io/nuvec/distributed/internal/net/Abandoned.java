package io.nuvec.distributed.internal.net;

import java.io.IOException;

/**
 * A device or a cable has failed once all ranks had joined. Starting over would only fail again, so
 * every rank is told why, and gives up.
 */
public final class Abandoned extends IOException {
  public Abandoned(String why) {
    super(why);
  }

  public String why() {
    return String.valueOf(getMessage());
  }
}
