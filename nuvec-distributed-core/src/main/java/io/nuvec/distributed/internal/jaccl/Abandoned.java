package io.nuvec.distributed.internal.jaccl;

/**
 * A device or a cable has failed once all ranks had joined. Starting over would only fail again, so
 * every rank is told why, and gives up.
 */
final class Abandoned extends Exception {
  Abandoned(String why) {
    super(why);
  }

  String why() {
    return String.valueOf(getMessage());
  }
}
