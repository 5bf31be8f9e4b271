package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Member;
import java.time.Instant;

/**
 * A member's coming or going, as this process saw it.
 *
 * @param generation the first with it or without it. For a rank that goes from a group of fixed
 *     size, the one that ends.
 * @param cause a clause for people
 */
public record MemberChange(long generation, Instant time, Member member, Kind kind, String cause) {
  public enum Kind {
    JOINED("joined"),
    LEFT("left"),
    /** It went, and this process has seen no goodbye. */
    LOST("was lost");

    private final String verb;

    Kind(String verb) {
      this.verb = verb;
    }
  }

  @Override
  public String toString() {
    String version = member.version().map(known -> " of version " + known).orElse("");
    return "member " + member.id() + version + " " + kind.verb + " (" + cause + ")";
  }
}
