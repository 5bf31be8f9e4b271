package io.nuvec.distributed.spring.shard.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AssignmentTest {
  @ParameterizedTest
  @CsvSource({"64,2", "64,1", "64,3", "640,2", "100,2"})
  void aJoinMovesOnlyTheNewcomersShareAndADeathLittleMoreThanTheDeadMembers(int count, int copies) {
    List<BitSet> held = List.of(Bits.all(count));
    for (int size = 1; size < 24; size++) {
      List<BitSet> before = new ArrayList<>(held);
      before.add(new BitSet());
      held = assign(count, copies, before);
      int all = count * Math.min(copies, size + 1);
      assertThat(loads(before, held)).isEqualTo(all / (size + 1));

      for (int dead = 0; dead < held.size() && size >= copies; dead++) {
        List<BitSet> survivors = new ArrayList<>(held);
        int lost = survivors.remove(dead).cardinality();
        assertThat(loads(survivors, assign(count, copies, survivors)))
            .isLessThanOrEqualTo(lost * 3 / 2 + 1);
      }
    }
  }

  @Test
  void anyHoldingsLeadToAnEvenAssignmentThatThenStays() {
    Random random = new Random(1);
    for (int trial = 0; trial < 1000; trial++) {
      int count = 1 + random.nextInt(70);
      int copies = 1 + random.nextInt(4);
      List<BitSet> held =
          Stream.generate(
                  () -> Bits.of(random.ints(random.nextInt(count + 1), 0, count).boxed().toList()))
              .limit(1 + random.nextInt(9))
              .toList();
      List<BitSet> assigned = assign(count, copies, held);
      assertThat(assign(count, copies, assigned)).isEqualTo(assigned);
    }
  }

  @Test
  void aReadIsDividedEvenlyAndEveryCopyGetsSome() {
    List<BitSet> held = assign(64, 2, Collections.nCopies(4, new BitSet()));
    ShardMap map = ShardMap.of(64, holdings(64, 2, held));
    List<BitSet> used = Stream.generate(BitSet::new).limit(4).toList();
    for (int turn = 0; turn < 2; turn++) {
      List<BitSet> route = map.route(Bits.all(64), turn);
      assertThat(route.stream().flatMapToInt(BitSet::stream).sorted().toArray())
          .isEqualTo(IntStream.range(0, 64).toArray());
      for (int rank = 0; rank < 4; rank++) {
        assertThat(route.get(rank).cardinality()).isBetween(14, 18);
        used.get(rank).or(route.get(rank));
      }
    }
    assertThat(used).isEqualTo(held);
  }

  /** Also checks that it is even, and has each shard as often as it should. */
  private static List<BitSet> assign(int count, int copies, List<BitSet> held) {
    List<BitSet> assigned =
        List.copyOf(Assignment.of(count, holdings(count, copies, held)).values());
    var sizes = assigned.stream().mapToInt(BitSet::cardinality).summaryStatistics();
    assertThat(sizes.getMax() - sizes.getMin()).isLessThanOrEqualTo(1);
    int[] times = new int[count];
    assigned.forEach(shards -> shards.stream().forEach(shard -> times[shard]++));
    assertThat(times).containsOnly(Math.min(copies, held.size()));
    return assigned;
  }

  private static Map<Integer, Holdings> holdings(int count, int copies, List<BitSet> held) {
    Map<Integer, Holdings> byRank = new HashMap<>();
    held.forEach(
        ready ->
            byRank.put(
                byRank.size(),
                new Holdings(count, copies, false, ready, new BitSet(), new BitSet(), "")));
    return byRank;
  }

  private static int loads(List<BitSet> before, List<BitSet> after) {
    return IntStream.range(0, after.size())
        .map(rank -> Bits.without(after.get(rank), before.get(rank)).cardinality())
        .sum();
  }
}
