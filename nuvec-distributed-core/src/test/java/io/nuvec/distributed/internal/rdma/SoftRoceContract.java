package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import io.nuvec.distributed.support.Rings;
import java.time.Duration;
import org.junit.jupiter.api.Nested;

/** The contract through JNA and libibverbs. It needs a device: scripts/test-soft-roce runs it. */
class SoftRoceContract {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  abstract static class Real extends ClusterContract {
    Real(Cluster cluster) {
      this(cluster, Rings.tcp());
    }

    Real(Cluster cluster, Rings settings) {
      super(
          cluster
              .real("rxe0")
              .settings(settings.timeout(PATIENCE).formTimeout(PATIENCE).callTimeout(PATIENCE)));
    }
  }

  @Nested
  class PairOnTwoCablesUc extends Real {
    PairOnTwoCablesUc() {
      super(Cluster.mesh(2, 2).queuePair(QueuePairChoice.UC));
    }
  }

  @Nested
  class MeshOfThreeWithAKeyRc extends Real {
    MeshOfThreeWithAKeyRc() {
      super(Cluster.mesh(3, 1), Rings.tcp().key(Cluster.KEY, Encryption.NONE));
    }
  }

  @Nested
  class MeshOfFourRc extends Real {
    MeshOfFourRc() {
      super(Cluster.mesh(4, 1));
    }
  }

  @Nested
  class RingOfThreeUc extends Real {
    RingOfThreeUc() {
      super(Cluster.ring(3, 1).queuePair(QueuePairChoice.UC));
    }
  }

  @Nested
  class RingOfFourOnTwoCablesRc extends Real {
    RingOfFourOnTwoCablesRc() {
      super(Cluster.ring(4, 2));
    }
  }

  @Nested
  class SealedPairRc extends Real {
    SealedPairRc() {
      super(Cluster.mesh(2, 1), Rings.tcp().key(Cluster.KEY, Encryption.ALL));
    }

    @Override
    protected String transport() {
      return "verbs+aes-gcm";
    }
  }
}
