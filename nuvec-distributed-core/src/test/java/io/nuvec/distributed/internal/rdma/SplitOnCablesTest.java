package io.nuvec.distributed.internal.rdma;

import static io.nuvec.distributed.support.Trial.assertSums;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.support.Ranks;
import java.util.List;
import org.junit.jupiter.api.Test;

class SplitOnCablesTest {
  @Test
  void aRefusalOfAQueuePairFailsEveryRanksSplitAndNothingElse() {
    Cluster cluster = Cluster.mesh(4, 1).fake();
    List<Group> groups = cluster.form();
    Ranks.Action<Group> split = all -> all.split(all.rank() / 2, 0).close();
    // The first split also registers memory that later ones reuse.
    Ranks.each(groups, split);
    int before = cluster.host(3).steps();
    Ranks.each(groups, split);
    int steps = cluster.host(3).steps() - before;

    // The last five make and connect the queue pair.
    for (int step = steps - 5; step < steps; step++) {
      cluster.host(3).failAfter(step);
      assertThat(Ranks.thrown(groups, split))
          .as("step %d", step)
          .allSatisfy(
              thrown ->
                  assertThat(thrown)
                      .isInstanceOf(GroupUnavailableException.class)
                      .hasMessageContainingAll("split failed for color 1", "RDMA device"));
      assertSums(groups);
    }
    Ranks.close(groups);
    cluster.fabric().assertNoBreachOrLeak();
  }
}
