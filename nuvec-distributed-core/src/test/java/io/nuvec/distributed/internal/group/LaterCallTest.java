package io.nuvec.distributed.internal.group;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.collective.Broadcast;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.PairOfRanks;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A later release may add a call and keep the wire's version. */
class LaterCallTest {
  @Test
  void aRankThatLacksACallRefusesItByName() {
    try (PairOfRanks pair = new PairOfRanks();
        Child later = Child.start(Child.java(LaterRelease.class, pair.hosts()), Map.of());
        Group group = Distributed.connect(pair.config(0).build())) {
      assertThatThrownBy(() -> group.allSum(new int[3]))
          .isInstanceOf(CallMismatchException.class)
          .hasMessage(
              "call 1 differs between ranks: rank 0 called allSum(int32 x 3), rank 1 called shuffle(int32 x 3)");
    }
  }

  /** In a process of its own, since operations are defined once for a JVM. */
  static final class LaterRelease {
    private static final Operation SHUFFLE = Operation.define(200, "shuffle", "shuffle({data})");

    public static void main(String[] arguments) {
      Group group =
          Distributed.connect(GroupConfig.builder().rank(1).ringHosts(arguments[0]).build());
      Calls call = Communicator.behind(group).enter(SHUFFLE);
      Broadcast.run(call, TypedBuffer.of(new int[3]), 0);
    }
  }
}
