package io.nuvec.distributed.internal.monitor;

import static java.util.stream.Collectors.joining;

import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Adds to a sub-group's failures the other number of each rank that they name. A message is noted
 * once, where it starts, and then travels as it is.
 */
record SubGroupRanks(RankMap ranks) {
  private static final String NOTE = " [sub-group: ";
  private static final Pattern RANK = Pattern.compile("\\brank (\\d{1,4})\\b");

  /** For a failure that gives the sub-group's numbers. */
  Failure explain(Failure cause) {
    if (cause.message().contains(NOTE)) {
      return cause;
    }
    IntStream named =
        RANK.matcher(cause.message()).results().mapToInt(found -> Integer.parseInt(found.group(1)));
    String note =
        IntStream.concat(named, IntStream.of(cause.rank()))
            .filter(rank -> rank < ranks.size())
            .distinct()
            .sorted()
            .mapToObj(this::bothNumbers)
            .collect(joining(", "));
    return withNote(cause, note);
  }

  /** For a failure of the whole group, whose message gives that group's numbers. */
  Failure explainInherited(Failure cause) {
    return withNote(
        cause,
        "it ended with the whole group, whose ranks these are; " + bothNumbers(cause.rank()));
  }

  private String bothNumbers(int rank) {
    return "its rank " + rank + " is rank " + ranks.member(rank) + " of the whole group";
  }

  private static Failure withNote(Failure cause, String note) {
    String message = cause.message() + NOTE + note + "]";
    return new Failure(cause.kind(), cause.rank(), message, cause.cause());
  }
}
