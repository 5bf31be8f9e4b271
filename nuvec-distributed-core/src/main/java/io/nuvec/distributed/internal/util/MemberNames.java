package io.nuvec.distributed.internal.util;

import java.util.List;

/**
 * Names the processes of one communicator in messages. In an elastic group a rank was another
 * process a moment ago, so the member's id comes first.
 *
 * @param ids by rank, or empty if each id is the rank
 */
public record MemberNames(List<String> ids, boolean elastic) {
  /** Those of a whole group of fixed size. */
  public static final MemberNames RANKS = new MemberNames(List.of(), false);

  public static MemberNames elastic(List<String> ids) {
    return new MemberNames(ids, true);
  }

  /** Those of a child communicator of these ranks, by its own numbers. */
  public MemberNames among(List<Integer> ranks) {
    return new MemberNames(ranks.stream().map(this::idOf).toList(), elastic);
  }

  public String idOf(int rank) {
    return ids.isEmpty() ? Integer.toString(rank) : ids.get(rank);
  }

  /** Such as {@code rank 2} or {@code member web-7f (rank 2)}. */
  public String of(int rank) {
    return elastic ? "member " + withId(rank) : "rank " + rank;
  }

  /** Such as {@code ranks 1, 3} or {@code members a (rank 1), b (rank 3)}. */
  public String of(List<Integer> ranks) {
    return elastic ? RankNames.list("member", ranks, this::withId) : RankNames.of(ranks);
  }

  /** With its verb: {@code rank 2 has} or {@code ranks 1, 3 have}. */
  public String have(List<Integer> ranks) {
    return of(ranks) + (ranks.size() == 1 ? " has" : " have");
  }

  private String withId(int rank) {
    return idOf(rank) + " (rank " + rank + ")";
  }
}
