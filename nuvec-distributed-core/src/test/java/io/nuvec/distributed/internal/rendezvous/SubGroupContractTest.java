package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.support.GroupContract;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;

/** The contract on sub-groups, which are in the reverse order of their parents. */
class SubGroupContractTest {
  abstract static class SubGroup extends GroupContract {
    private List<Group> whole = List.of();

    abstract List<Group> formWhole();

    /** Ends in the sub-group that has the last ranks. */
    abstract Group split(Group all);

    @Override
    protected List<Group> form() {
      whole = formWhole();
      List<Group> parts = new ArrayList<>(Ranks.map(whole, this::split));
      Collections.reverse(parts);
      return parts.subList(0, parts.get(0).size());
    }

    @Override
    protected int rankInWholeGroup(int rank) {
      return whole.size() - 1 - rank;
    }

    @Override
    protected String transport() {
      return "tcp";
    }

    @Override
    protected int largeBytes() {
      return 1_100_000;
    }

    @AfterAll
    void closeWhole() {
      Ranks.close(whole);
    }
  }

  @Nested
  class ThreeOfFourOfFive extends SubGroup {
    @Override
    List<Group> formWhole() {
      return Rings.tcp().form(5);
    }

    @Override
    Group split(Group all) {
      try (Group between = all.split(all.rank() < 1 ? 0 : 1, 0)) {
        return between.split(all.rank() < 2 ? 0 : 1, -all.rank());
      }
    }
  }

  @Nested
  class NeighboursOfARing extends SubGroup {
    @Override
    List<Group> formWhole() {
      return Rings.tcp().neighboursOnly().form(4);
    }

    @Override
    Group split(Group all) {
      return all.split(all.rank() / 2, -all.rank());
    }
  }
}
