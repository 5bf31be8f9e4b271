package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.util.MemberNames;
import java.util.List;

/**
 * Who is in one generation. This never changes once it is stored.
 *
 * @param session random; tells this generation's connections from all others
 * @param members in the order of their ranks
 * @param lineage rank 0's, when this was proposed; none if this generation is to begin one
 */
record Generation(long number, long session, List<Contact> members, Lineage lineage) {
  /** What a group has before it is founded. */
  static final Generation NONE = new Generation(0, 0, List.of(), Lineage.NONE);

  Generation {
    members = List.copyOf(members);
  }

  Id id() {
    return new Id(number, session);
  }

  int size() {
    return members.size();
  }

  /** Rank 0, which renews the lease and takes newcomers in. */
  Contact leader() {
    return members.get(0);
  }

  boolean includes(Contact peer) {
    return members.contains(peer);
  }

  MemberNames names() {
    return MemberNames.elastic(members.stream().map(Contact::memberId).toList());
  }

  /** What its members have by working in it. */
  Lineage lineageOnceLinked() {
    return lineage.isNone() ? new Lineage(session, 0) : lineage;
  }

  /** Orders all generations, even two that got one number from a store that had lost a write. */
  record Id(long number, long session) {
    boolean isAfter(Id other) {
      return number != other.number ? number > other.number : session > other.session;
    }
  }
}
