package io.nuvec.distributed.state;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.util.Arrays;

/** Small exchanges among the ranks of a generation, and their names in messages. */
final class Peers {
  private Peers() {}

  /** Each rank's numbers, of which all have equally many. */
  static long[][] gather(Group group, long[] mine) {
    long[] all = new long[mine.length * group.size()];
    group.allGather(TypedBuffer.of(mine), TypedBuffer.of(all));
    long[][] byRank = new long[group.size()][];
    Arrays.setAll(
        byRank, rank -> Arrays.copyOfRange(all, rank * mine.length, (rank + 1) * mine.length));
    return byRank;
  }

  static String name(Group group, int rank) {
    String id = group.members().get(rank).id();
    return id.equals(Integer.toString(rank)) ? "rank " + rank : "member " + id;
  }
}
