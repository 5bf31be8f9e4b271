package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.internal.link.SharedMemoryLink;
import io.nuvec.distributed.support.CheckedCall;
import io.nuvec.distributed.support.CheckedCall.Kind;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.Random;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Mixed calls with no pause between them, at odd sizes around those of cells, blocks and tiles. So
 * blocks change sides in every way, while one rank is often a call ahead.
 */
class SharedMemoryStressTest {
  private static final int BLOCK = SharedMemoryLink.BLOCK;
  private static final int[] BYTES = {
    32, 1000, 32 * 1024, BLOCK, 2 * BLOCK, 5 * BLOCK / 2, 6 * BLOCK
  };
  private static final DType[] TYPES = {
    DType.FLOAT32, DType.FLOAT64, DType.BFLOAT16, DType.FLOAT16, DType.INT64
  };

  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void mixedCallsAgreeWithPlainArithmetic(int size) {
    Prerequisites.requireUnix("files that only their owner can open");
    int calls = (Prerequisites.isFullRun() ? 4000 : 400) / (size * size / 4);
    Ranks.each(
        trial.form(Rings.tcp().sharedMemory(true), size),
        group -> {
          Random random = new Random(Long.getLong("nuvec.test.seed", 0));
          for (int i = 0; i < calls; i++) {
            randomCall(random).run(group);
          }
        });
  }

  private static CheckedCall randomCall(Random random) {
    Kind[] kinds = random.nextBoolean() ? Kind.values() : new Kind[] {Kind.ALL_REDUCE, Kind.REDUCE};
    DType type = TYPES[random.nextInt(TYPES.length)];
    int count = BYTES[random.nextInt(BYTES.length)] / type.byteSize() + random.nextInt(-4, 5);
    return new CheckedCall(kinds[random.nextInt(kinds.length)], type, count, random.nextInt(1000));
  }
}
