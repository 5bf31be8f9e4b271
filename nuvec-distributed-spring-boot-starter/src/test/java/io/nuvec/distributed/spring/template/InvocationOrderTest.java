package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.spring.template.Probes.async;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.spring.template.Probes.Job;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Many callers on every rank at once, with some listeners failing. */
class InvocationOrderTest {
  private static final int CALLERS = 12;
  private static final int JOBS = 600;

  @ParameterizedTest(name = "{0} ranks, neighbours only: {1}, {2}")
  @CsvSource({
    "2, false, shared-memory=true",
    "3, false, shared-memory=false",
    "4, true, shared-memory=false",
    "3, false, key=0123456789abcdef"
  })
  void allRanksRunEachJobAtMostOnceAndInOneOrder(int size, boolean neighboursOnly, String setting) {
    try (Cluster cluster =
        Cluster.of(size, neighboursOnly, rank -> Probes.class, "nuvec.distributed." + setting)) {
      if (neighboursOnly) {
        assertThat(cluster.bean(0, Group.class).health().peers())
            .extracting(GroupHealth.Peer::transport)
            .containsExactly("tcp", "none", "tcp");
      }

      IntStream.range(0, CALLERS)
          .mapToObj(caller -> async(() -> call(cluster.template(caller % size), caller, size)))
          .toList()
          .forEach(CompletableFuture::join);

      List<Integer> order = soundJobs(cluster, 0);
      assertThat(order).hasSize((int) IntStream.range(0, JOBS).filter(id -> !fails(id)).count());
      for (int rank = 0; rank < size; rank++) {
        assertThat(cluster.bean(rank, Probes.class).started).doesNotHaveDuplicates();
        assertThat(soundJobs(cluster, rank)).isEqualTo(order);
      }
    }
  }

  private static void call(GroupOperations template, int caller, int size) {
    for (int id = caller; id < JOBS; id += CALLERS) {
      if (fails(id)) {
        Job job = new Job(id, id / CALLERS % size);
        assertThatThrownBy(() -> template.invoke("job", job))
            .isInstanceOf(ListenerFailedException.class)
            .hasMessageContainingAll("rank " + job.failOn(), "job " + id + " is cursed");
      } else {
        assertThat(template.invoke("job", Job.sound(id), int.class))
            .isEqualTo(size * id + size * (size - 1) / 2);
      }
    }
  }

  private static boolean fails(int id) {
    return id % 23 == 0;
  }

  private static List<Integer> soundJobs(Cluster cluster, int rank) {
    return cluster.bean(rank, Probes.class).started.stream().filter(id -> !fails(id)).toList();
  }
}
