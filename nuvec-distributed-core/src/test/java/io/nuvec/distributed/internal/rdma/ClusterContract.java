package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.GroupContract;
import io.nuvec.distributed.support.Ranks;
import java.util.List;

/** The contract with all ranks of a cluster in this process. */
abstract class ClusterContract extends GroupContract {
  final Cluster cluster;

  ClusterContract(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Each group starts, straight after forming, with sends of mixed sizes and a sum of one byte. */
  @Override
  protected List<Group> form() {
    return Ranks.times(
        cluster.size,
        rank -> {
          Group group = cluster.join(rank);
          passRound(group, 1, 40_001, 7, 4096);
          byte[] one = {(byte) (rank + 1)};
          group.allSum(TypedBuffer.of(one));
          assertThat((int) one[0]).isEqualTo(cluster.size * (cluster.size + 1) / 2);
          return group;
        });
  }

  @Override
  protected String transport() {
    return "verbs";
  }
}
