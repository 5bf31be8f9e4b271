package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.RandomProgram;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded programs of all calls, splits and submitted work, on real sockets. */
class RandomProgramsTest {
  @RegisterExtension final Trial trial = new Trial();

  static IntStream sizes() {
    return Prerequisites.isFullRun() ? IntStream.rangeClosed(1, 20) : IntStream.of(1, 2, 7, 20);
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void agreeWithPlainArithmetic(int size) {
    long seed = Long.getLong("nuvec.test.seed", 0) + size;
    List<Group> groups =
        size == 1
            ? List.of(trial.own(Communicator.alone(1, new CallStatistics()).handle()))
            : trial.form(Rings.tcp(), size);
    int steps = Prerequisites.isFullRun() || size < 3 ? 48 : 20;
    Ranks.each(groups, group -> RandomProgram.run(group, seed, steps, 3));
  }
}
