package io.nuvec.distributed.internal.util;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Names ranks in a message, however many there are. */
public final class RankNames {
  private static final int MOST_LISTED = 16;

  private RankNames() {}

  /** Such as {@code rank 2} or {@code ranks 1, 3}. */
  public static String of(List<Integer> ranks) {
    return list("rank", ranks, String::valueOf);
  }

  static String list(String noun, List<Integer> ranks, Function<Integer, String> name) {
    return noun
        + (ranks.size() == 1 ? " " : "s ")
        + ranks.stream().limit(MOST_LISTED).map(name).collect(Collectors.joining(", "))
        + (ranks.size() > MOST_LISTED ? " and " + (ranks.size() - MOST_LISTED) + " more" : "");
  }

  /** With its verb: {@code rank 2 has} or {@code ranks 1, 3 have}. */
  public static String have(List<Integer> ranks) {
    return of(ranks) + (ranks.size() == 1 ? " has" : " have");
  }
}
