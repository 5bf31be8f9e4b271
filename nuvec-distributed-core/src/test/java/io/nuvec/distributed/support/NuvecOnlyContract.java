package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.support.CheckedCall.Kind;
import org.junit.jupiter.api.Test;

/** The part of {@link GroupContract} for the calls that MLX's wire lacks. */
public interface NuvecOnlyContract {
  void onAll(Ranks.Action<Group> action);

  /** A size that takes several tiles, lanes and rounds of a relay. */
  int largePartsBytes();

  @Test
  default void makesEachNewerCallOrRefusesItAtOnce() {
    onAll(
        group -> {
          int seed = 0;
          for (Kind kind : Kind.ofNuvecWireOnly()) {
            for (int count : new int[] {0, 5, largePartsBytes() / Long.BYTES | 1}) {
              CheckedCall call = new CheckedCall(kind, DType.FLOAT64, count, seed++);
              if (isOnNuvecWire(group)) {
                call.run(group);
              } else {
                assertThatThrownBy(() -> call.run(group))
                    .isInstanceOf(UnsupportedOperationException.class)
                    .hasMessageMatching("\\w+( with counts)? needs the nuvec wire.*");
              }
            }
          }
          group.submit(CheckedCall.of(Kind.ALL_REDUCE, 3)::run).get();
        });
  }

  @Test
  default void runsItsCallsInSubGroupsToo() {
    onAll(
        group -> {
          if (isOnNuvecWire(group)) {
            try (Group pair = group.split(group.rank() / 2, -group.rank())) {
              RandomProgram.run(pair, group.size(), 4, 1);
            }
            // Some RDMA devices have only three queue pairs.
            RandomProgram.run(group, group.size(), 8, 2);
          }
        });
  }

  static boolean isOnNuvecWire(Group group) {
    return "nuvec".equals(group.health().details().get("wire"));
  }
}
