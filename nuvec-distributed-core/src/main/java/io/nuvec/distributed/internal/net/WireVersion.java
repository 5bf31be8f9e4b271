package io.nuvec.distributed.internal.net;

/** The version of the nuvec wire. A rank speaks this one alone, and refuses a peer of another. */
public final class WireVersion {
  public static final int CURRENT = 3;

  private WireVersion() {}

  /** A version with the releases that speak it, for messages. */
  static String describe(int version) {
    String releases =
        switch (version) {
          case 1 -> "release 0.1.0";
          case 2 -> "release 0.2.0";
          case CURRENT -> "release 0.3.0 or later";
          default -> "a later release";
        };
    return "wire version " + version + " (" + releases + ")";
  }
}
