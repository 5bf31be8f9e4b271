package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.support.GroupContract;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Rings;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Nested;

/** The contract on every wire, link and reach of the ring backend. */
class RingContractTest {
  private static final String KEY = "a key of the contract suite";

  abstract static class Ring extends GroupContract {
    private final String transport;
    private final Supplier<List<Group>> forming;

    Ring(String transport, Supplier<List<Group>> forming) {
      this.transport = transport;
      this.forming = forming;
    }

    @Override
    protected List<Group> form() {
      if (transport.equals("shm")) {
        Prerequisites.requireUnix("files that only their owner can open");
      }
      return forming.get();
    }

    @Override
    protected String transport() {
      return transport;
    }
  }

  @Nested
  class MlxWireOfTwo extends Ring {
    MlxWireOfTwo() {
      super("tcp", () -> Rings.tcp().wire(WireChoice.MLX).form(2));
    }
  }

  @Nested
  class MlxWireOfThreeOnTwoConnections extends Ring {
    MlxWireOfThreeOnTwoConnections() {
      super("tcp", () -> Rings.tcp().wire(WireChoice.MLX).width(2).form(3));
    }
  }

  @Nested
  class MlxWireOfFour extends Ring {
    MlxWireOfFour() {
      super("tcp", () -> Rings.tcp().wire(WireChoice.MLX).form(4));
    }
  }

  @Nested
  class TcpPair extends Ring {
    TcpPair() {
      super("tcp", () -> Rings.tcp().form(2));
    }
  }

  @Nested
  class TcpPairOnThreeConnections extends Ring {
    TcpPairOnThreeConnections() {
      super("tcp", () -> Rings.tcp().width(3).form(2));
    }
  }

  @Nested
  class TcpMeshOfThreeOnTwoConnections extends Ring {
    TcpMeshOfThreeOnTwoConnections() {
      super("tcp", () -> Rings.tcp().width(2).form(3));
    }
  }

  @Nested
  class TcpMeshOfSix extends Ring {
    TcpMeshOfSix() {
      super("tcp", () -> Rings.tcp().form(6));
    }
  }

  @Nested
  class TcpNeighboursOnly extends Ring {
    TcpNeighboursOnly() {
      super("tcp", () -> Rings.tcp().neighboursOnly().form(5));
    }
  }

  @Nested
  class UnequalHostsInAnyOrder extends Ring {
    UnequalHostsInAnyOrder() {
      super("tcp", () -> Rings.tcp().width(2).formOn("ABACBA"));
    }
  }

  @Nested
  class SharedMemoryPair extends Ring {
    SharedMemoryPair() {
      super("shm", () -> Rings.tcp().sharedMemory(true).form(2));
    }
  }

  @Nested
  class SharedMemoryMeshOfFour extends Ring {
    SharedMemoryMeshOfFour() {
      super("shm", () -> Rings.tcp().sharedMemory(true).form(4));
    }
  }

  @Nested
  class Encrypted extends Ring {
    Encrypted() {
      super("tcp+aes-gcm", () -> Rings.tcp().key(KEY, Encryption.ALL).form(3));
    }
  }

  @Nested
  class AuthenticatedOnly extends Ring {
    AuthenticatedOnly() {
      super("tcp", () -> Rings.tcp().key(KEY, Encryption.NONE).form(2));
    }
  }
}
