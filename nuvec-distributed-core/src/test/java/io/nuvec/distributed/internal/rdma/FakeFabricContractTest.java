package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.support.Rings;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;

/** The contract on the fake fabric, which fails it on any breach of Thunderbolt's rules. */
class FakeFabricContractTest {
  abstract static class Fake extends ClusterContract {
    Fake(Cluster cluster) {
      super(cluster);
    }

    @AfterEach
    void breachesNoRule() {
      assertThat(cluster.fabric().breaches()).isEmpty();
    }

    @Override
    protected int largeBytes() {
      return Math.min(super.largeBytes(), 1_700_000);
    }
  }

  @Nested
  class PairOnThreeCables extends Fake {
    PairOnThreeCables() {
      super(Cluster.mesh(2, 3).fake());
    }
  }

  @Nested
  class MeshOfThreeBeforeLargeMessages extends Fake {
    MeshOfThreeBeforeLargeMessages() {
      super(Cluster.mesh(3, 1).fake(Platform.EARLY_MACOS));
    }
  }

  @Nested
  class MeshOfFour extends Fake {
    MeshOfFour() {
      super(Cluster.mesh(4, 1).fake());
    }
  }

  @Nested
  class RingOfThreeOnReliableQueuePairs extends Fake {
    RingOfThreeOnReliableQueuePairs() {
      super(Cluster.ring(3, 1).fake(Platform.LINUX));
    }
  }

  @Nested
  class RingOfFourOnTwoCables extends Fake {
    RingOfFourOnTwoCables() {
      super(Cluster.ring(4, 2).fake());
    }
  }

  @Nested
  class PairWithTheLeastDepth extends Fake {
    PairWithTheLeastDepth() {
      super(shallow(Cluster.mesh(2, 1).fake()));
    }
  }

  @Nested
  class SealedPairOnTwoCables extends Fake {
    SealedPairOnTwoCables() {
      super(Cluster.mesh(2, 2).fake().settings(Rings.tcp().key(Cluster.KEY, Encryption.ALL)));
    }

    @Override
    protected String transport() {
      return "verbs+aes-gcm";
    }
  }

  private static Cluster shallow(Cluster cluster) {
    cluster.device(1, 0).grantDepth(4);
    return cluster;
  }
}
