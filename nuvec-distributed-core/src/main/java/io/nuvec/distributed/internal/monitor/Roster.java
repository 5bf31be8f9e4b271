package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.util.MemberNames;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Who is in one generation of a group.
 *
 * @param session the random id of this attempt at forming, which no other connection can claim
 * @param rank this process's place among the members
 * @param addresses where each member listens, in rank order; none for one that only dials
 */
public record Roster(
    long generation, long session, int rank, List<List<HostPort>> addresses, MemberNames names) {
  /** That of a group of fixed size. */
  public Roster(long generation, long session, int rank, List<List<HostPort>> addresses) {
    this(generation, session, rank, addresses, MemberNames.RANKS);
  }

  /**
   * A random id for an attempt at forming, or for a request to make one. It is never zero, which
   * stands for none.
   */
  public static long newSession() {
    return Primitives.randomLong() | 1;
  }

  /** Generations only grow, whichever members have restarted and forgotten theirs. */
  public static long generationAfter(long highestOfAnyMember) {
    return highestOfAnyMember + 1;
  }

  public int size() {
    return addresses.size();
  }

  public List<Member> members() {
    return IntStream.range(0, size()).mapToObj(this::member).toList();
  }

  /** The member of that rank, without its version. */
  public Member member(int index) {
    Optional<HostPort> address =
        addresses.get(index).stream().findFirst().filter(first -> !first.isPlaceholder());
    return Member.of(names.idOf(index), address.map(HostPort::toString).orElse(null));
  }

  public boolean isEveryoneInOrder(RankMap ranks) {
    return ranks.members().equals(everyone().members());
  }

  /** All members, in order. */
  public RankMap everyone() {
    return new RankMap(IntStream.range(0, size()).boxed().toList(), rank);
  }
}
