package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What keeps a process from working in a generation.
 *
 * @param description a clause for people, with the way out where there is one
 */
record JoinWaitReason(Kind kind, String description) {
  static final JoinWaitReason STARTING =
      new JoinWaitReason(Kind.PASSING, "the store has not answered yet");
  static final JoinWaitReason STORE_IS_SILENT =
      new JoinWaitReason(Kind.STORE, "the store does not answer");
  static final JoinWaitReason STORE_LAGS =
      new JoinWaitReason(
          Kind.STORE,
          "the store refuses a write from the version that it still returns, so its reads lag behind"
              + " its writes. Send them to the primary, and not to a replica or a cache");
  static final JoinWaitReason REGROUPING =
      new JoinWaitReason(Kind.PASSING, "the members are regrouping");
  static final JoinWaitReason COLLECTING =
      new JoinWaitReason(Kind.PASSING, "newcomers are being collected");

  private static final int MOST_NAMED = 3;

  static JoinWaitReason spare(Rules rules) {
    return new JoinWaitReason(
        Kind.SPARE,
        "it is a spare, as the group has reached its nuvec.distributed.elastic.max-size of "
            + rules.maxSize());
  }

  static JoinWaitReason tooFew(int found, Rules rules) {
    return new JoinWaitReason(
        Kind.TOO_FEW,
        "the group has %s of the %s members that nuvec.distributed.elastic.min-size asks for. Start more"
            .formatted(found, rules.minSize()));
  }

  static JoinWaitReason otherSettings(Contact peer, @Nullable String difference) {
    return new JoinWaitReason(
        Kind.MISCONFIGURED, "it cannot work with " + peer + ": " + difference);
  }

  /** It passes once both have read the record. */
  static JoinWaitReason otherSecret(Contact peer, @Nullable String why) {
    return new JoinWaitReason(Kind.PASSING, "it is not heard by " + peer + ": " + why);
  }

  static JoinWaitReason otherRelease(Contact peer, @Nullable String versions) {
    return new JoinWaitReason(
        Kind.OTHER_RELEASE,
        "it waits until the members of another release have gone, such as "
            + peer
            + ": "
            + versions);
  }

  static JoinWaitReason leaderCannotWrite(Contact leader, String trouble) {
    return new JoinWaitReason(
        Kind.PASSING, "rank 0, " + leader + ", cannot change the group: " + trouble);
  }

  static JoinWaitReason largePacketsLost(Contact peer) {
    return new JoinWaitReason(
        Kind.LEFT_OUT,
        "it is left out until large packets pass between it and "
            + peer
            + ", as only small ones do. Look for an MTU that is larger than the path's, or a firewall that drops them");
  }

  static JoinWaitReason leftOut(int failures, String lastFailure, long pauseMillis) {
    return new JoinWaitReason(
        Kind.LEFT_OUT,
        ("it is left out for %s and will then be tried again, as %s generations in a row broke at"
                + " one of its links. The last time, %s")
            .formatted(Deadline.describe(Duration.ofMillis(pauseMillis)), failures, lastFailure));
  }

  static JoinWaitReason unreached(List<Contact> members, Contact self) {
    return new JoinWaitReason(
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
    /**
     * The group runs on another version of the wire. Its members are left alone while they live.
     */
    OTHER_RELEASE,
    /** The members could not exchange data with this process. */
    LEFT_OUT,
    STORE,
    /** A member has another key or other settings, or the record cannot be read. */
    MISCONFIGURED;

    /** Whether it is worth telling at once, as the protocol cannot get past it by itself. */
    boolean lasts() {
      return this == SPARE || this == TOO_FEW || this == OTHER_RELEASE || this == LEFT_OUT;
    }
  }
}
