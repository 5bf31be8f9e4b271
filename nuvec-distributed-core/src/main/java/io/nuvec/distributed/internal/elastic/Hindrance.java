package io.nuvec.distributed.internal.elastic;

import java.util.List;

/**
 * What keeps a process from working in a generation.
 *
 * @param description a clause for people, with the way out where there is one
 */
record Hindrance(Kind kind, String description) {
  static final Hindrance STARTING = new Hindrance(Kind.PASSING, "the store has not answered yet");
  static final Hindrance STORE_IS_SILENT = new Hindrance(Kind.STORE, "the store does not answer");
  static final Hindrance REGROUPING = new Hindrance(Kind.PASSING, "the members are regrouping");
  static final Hindrance COLLECTING = new Hindrance(Kind.PASSING, "newcomers are being collected");

  private static final int MOST_NAMED = 3;

  static Hindrance spare(Rules rules) {
    return new Hindrance(
        Kind.SPARE,
        "it is a spare, as the group has reached its nuvec.distributed.elastic.max-size of "
            + rules.maxSize());
  }

  static Hindrance tooFew(int found, Rules rules) {
    return new Hindrance(
        Kind.TOO_FEW,
        "the group has %s of the %s members that nuvec.distributed.elastic.min-size asks for. Start more"
            .formatted(found, rules.minSize()));
  }

  static Hindrance unreached(List<Peer> members, Peer self) {
    return new Hindrance(
        Kind.PASSING,
        ("no answer comes from %s of the members that the store lists: %s. If they are gone, they"
                + " are replaced within nuvec.distributed.timeout. If they run, check that they and"
                + " %s can dial each other (nuvec.distributed.ring.advertise)")
            .formatted(
                members.size(),
                members.subList(0, Math.min(MOST_NAMED, members.size())),
                self.address()));
  }

  enum Kind {
    /** The protocol is expected to get past it by itself. */
    PASSING,
    SPARE,
    TOO_FEW,
    STORE,
    /** A member has another key or other settings, or the record cannot be read. */
    MISCONFIGURED;

    /** Whether only another process's coming or going can end it. */
    boolean waitsForOthers() {
      return this == SPARE || this == TOO_FEW;
    }
  }
}
