package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import io.nuvec.distributed.support.Rings;
import org.junit.jupiter.api.Nested;

/** The contract through JNA and libibverbs. It needs a device: scripts/test-soft-roce runs it. */
class SoftRoceContract {
  static final String DEVICE = "rxe0";

  abstract static class Real extends ClusterContract {
    Real(Cluster cluster) {
      super(cluster.real(DEVICE));
    }

    /** Past what a link buffers, and no more, since the processor is emulated. */
    @Override
    protected int largeBytes() {
      return 530_000;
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
      super(Cluster.mesh(3, 1).settings(Rings.tcp().key(Cluster.KEY, Encryption.TCP)));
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
      super(Cluster.mesh(2, 1).settings(Rings.tcp().key(Cluster.KEY, Encryption.ALL)));
    }

    @Override
    protected String transport() {
      return "verbs+aes-gcm";
    }
  }
}
