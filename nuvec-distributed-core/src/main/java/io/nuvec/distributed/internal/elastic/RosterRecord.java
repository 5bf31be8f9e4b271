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
 * @param endings the last few lineages whose members all closed in good order
 */
record RosterRecord(
    @Nullable Secret secret,
    Generation generation,
    long leaseMillis,
    long renewals,
    List<Long> left,
    List<List<Contact>> claims,
    List<Ending> endings) {
  private static final int MANY_CLAIMS = 16;
  private static final int MOST_ENDINGS = 16;

  RosterRecord {
    endings = List.copyOf(endings);
    left = List.copyOf(left);
    claims = claims.stream().map(List::copyOf).toList();
  }

  static RosterRecord of(
      Secret secret, Generation generation, long leaseMillis, List<Ending> endings) {
    return new RosterRecord(secret, generation, leaseMillis, 0, List.of(), List.of(), endings);
  }

  RosterRecord withSecret(Secret replacement) {
    return new RosterRecord(replacement, generation, leaseMillis, renewals, left, claims, endings);
  }

  RosterRecord renewed(long millis) {
    return new RosterRecord(secret, generation, millis, renewals + 1, left, claims, endings);
  }

  /** The last to leave also notes that its lineage has ended. */
  RosterRecord withLeaver(Contact leaver, Seniority seniority) {
    List<Long> all = Stream.concat(left.stream(), Stream.of(leaver.id())).toList();
    List<Ending> ended = new ArrayList<>(endings);
    if (all.size() >= generation.size() && !seniority.lineage().isNone()) {
      ended.add(new Ending(seniority.lineage().id(), seniority.generation()));
    }
    ended = ended.subList(Math.max(0, ended.size() - MOST_ENDINGS), ended.size());
    return new RosterRecord(secret, generation, leaseMillis, renewals, all, claims, ended);
  }

  /**
   * Adds a claim, keeping so many at most. One whose processes look gone makes room only once there
   * are many, since a firewall can make the living look gone.
   */
  RosterRecord withClaim(List<Contact> claim, Set<Contact> gone, int most) {
    List<List<Contact>> kept = new ArrayList<>(claims);
    if (dropsClaims(most)) {
      kept.stream().filter(gone::containsAll).findFirst().ifPresent(kept::remove);
    }
    kept.add(claim);
    kept = kept.subList(Math.max(0, kept.size() - most), kept.size());
    return new RosterRecord(secret, generation, leaseMillis, renewals, left, kept, endings);
  }

  /** Whether a new claim may take the place of another. */
  boolean dropsClaims(int most) {
    return claims.size() >= Math.min(MANY_CLAIMS, most);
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

  /** {@code generation} is the last in which that lineage worked. */
  record Ending(long lineage, long generation) {}
}
