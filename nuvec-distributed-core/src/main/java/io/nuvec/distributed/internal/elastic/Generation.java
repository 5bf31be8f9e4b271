package io.nuvec.distributed.internal.elastic;

import java.util.List;

/**
 * Who is in one generation. This never changes once it is stored.
 *
 * @param session random; tells this generation's connections from all others
 * @param members in the order of their ranks
 */
record Generation(long number, long session, List<Contact> members) {
  /** What a group has before it is founded. */
  static final Generation NONE = new Generation(0, 0, List.of());

  Generation {
    members = List.copyOf(members);
  }

  int size() {
    return members.size();
  }

  /** The longest-serving member, which renews the lease and takes newcomers in. */
  Contact leader() {
    return members.get(0);
  }

  boolean includes(Contact peer) {
    return members.contains(peer);
  }
}
