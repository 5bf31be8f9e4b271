package io.nuvec.distributed.internal.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.CallStatistics;
import java.util.List;
import org.junit.jupiter.api.Test;

class GroupOfOneTest {
  private final Group group = Communicator.alone(1, new CallStatistics()).handle();

  @Test
  void collectivesAreIdentities() {
    float[] values = {1, -2};
    TypedBuffer in = TypedBuffer.of(values);
    float[][] outs = new float[3][2];
    group.allSum(values);
    group.broadcast(in, 0);
    group.allAverageFused(List.of(in));
    group.barrier();
    group.allReduce(in, TypedBuffer.of(outs[0]), ReduceOp.MAX);
    group.allGather(in, TypedBuffer.of(outs[1]));
    group.sumScatter(in, TypedBuffer.of(outs[2]));

    assertThat(List.of(values, outs[0], outs[1], outs[2]))
        .allSatisfy(result -> assertThat(result).containsExactly(1, -2));
    assertThat(group.allGatherBytes(new byte[] {7})).containsExactly(new byte[] {7});
  }

  @Test
  void hasNobodyToSendTo() {
    TypedBuffer data = TypedBuffer.of(new int[1]);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> group.send(data, 0))
        .withMessageContaining("group of one");
    assertThatIllegalArgumentException().isThrownBy(() -> group.recv(data, 1));
    assertThat(group.health().isUp()).isTrue();
  }

  @Test
  void throwsOnceClosed() {
    group.close();
    group.close();
    assertThat(group.health().isUp()).isFalse();
    assertThatThrownBy(group::barrier).isInstanceOf(GroupClosedException.class);
  }
}
