package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.Secret;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that the store holds of a group.
 *
 * @param secret random; a connection between processes must prove it. Null in a record of release
 *     0.2.0, whose token has crossed the network.
 * @param leaseMillis how long the lease lasts, by the settings of its last writer
 * @param renewals how often the leader has renewed the lease in this generation
 * @param left the ids of the members that have closed in good order
 * @param claims each lists a process that cannot work with this generation, and then those that it
 *     reaches. Through them, such processes find each other.
 */
record RosterRecord(
    @Nullable Secret secret,
    Generation generation,
    long leaseMillis,
    long renewals,
    List<Long> left,
    List<List<Contact>> claims) {
  private static final int MANY_CLAIMS = 16;

  RosterRecord {
    left = List.copyOf(left);
    claims = claims.stream().map(List::copyOf).toList();
  }

  static RosterRecord of(Secret secret, Generation generation, long leaseMillis) {
    return new RosterRecord(secret, generation, leaseMillis, 0, List.of(), List.of());
  }

  RosterRecord withSecret(Secret replacement) {
    return new RosterRecord(replacement, generation, leaseMillis, renewals, left, claims);
  }

  RosterRecord renewed(long millis) {
    return new RosterRecord(secret, generation, millis, renewals + 1, left, claims);
  }

  RosterRecord withLeaver(Contact leaver) {
    List<Long> all = Stream.concat(left.stream(), Stream.of(leaver.id())).toList();
    return new RosterRecord(secret, generation, leaseMillis, renewals, all, claims);
  }

  /**
   * Adds a claim, keeping so many at most. Those whose processes look gone are dropped only once
   * there are many, since a firewall can make the living look gone.
   */
  RosterRecord withClaim(List<Contact> claim, Set<Contact> gone, int most) {
    List<List<Contact>> kept = new ArrayList<>(claims);
    if (kept.size() >= MANY_CLAIMS) {
      kept.removeIf(gone::containsAll);
    }
    kept.add(claim);
    kept = kept.subList(Math.max(0, kept.size() - most), kept.size());
    return new RosterRecord(secret, generation, leaseMillis, renewals, left, kept);
  }

  boolean hasLeft(Contact member) {
    return left.contains(member.id());
  }

  List<Contact> claimants() {
    return claims.stream().flatMap(List::stream).distinct().toList();
  }

  /** Whether the leader has shown no sign of life between that record and this one. */
  boolean hasSameLeaseAs(RosterRecord earlier) {
    return generation.session() == earlier.generation.session() && renewals == earlier.renewals;
  }
}
