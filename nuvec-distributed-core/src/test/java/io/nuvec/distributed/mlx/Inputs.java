package io.nuvec.distributed.mlx;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.engine.Reference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/** Each rank's elements of each type: random, and repeating with a prime period. */
final class Inputs {
  static final int PERIOD = 1021;

  private final Map<DType, long[][]> periods = new EnumMap<>(DType.class);

  /** If {@code exact}, floats are small integers, whose sum is the same in any order. */
  Inputs(int ranks, boolean exact) {
    Random random = new Random(ranks);
    for (DType type : DType.values()) {
      long[][] byRank = new long[ranks][PERIOD];
      for (long[] period : byRank) {
        Arrays.setAll(period, i -> element(type, exact, random));
      }
      periods.put(type, byRank);
    }
  }

  byte[] of(int rank, DType type, int count) {
    return repeat(periods.get(type)[rank], type, count);
  }

  byte[] reduced(ReduceOp op, DType type, int count) {
    long[][] byRank = periods.get(type);
    long[] result = byRank[0].clone();
    for (long[] period : Arrays.copyOfRange(byRank, 1, byRank.length)) {
      Arrays.setAll(result, i -> Reference.combine(type, op, result[i], period[i]));
    }
    return repeat(result, type, count);
  }

  void writeFor(int rank, Path directory) throws IOException {
    for (DType type : DType.values()) {
      String name = type.name().toLowerCase(Locale.ROOT) + "." + rank;
      Files.write(directory.resolve(name), of(rank, type, PERIOD));
    }
  }

  private static long element(DType type, boolean exact, Random random) {
    return switch (type) {
      case BOOL -> random.nextInt(2);
      case FLOAT16, BFLOAT16, FLOAT32, FLOAT64 ->
          Reference.bits(type, exact ? random.nextInt(-30, 30) : 30 * random.nextGaussian());
      case COMPLEX64 ->
          element(DType.FLOAT32, exact, random) | (element(DType.FLOAT32, exact, random) << 32);
      default -> random.nextLong() >>> (Long.SIZE - Byte.SIZE * type.byteSize());
    };
  }

  private static byte[] repeat(long[] period, DType type, int count) {
    int width = type.byteSize();
    byte[] bytes = new byte[count * width];
    int filled = Math.min(count, PERIOD) * width;
    for (int at = 0; at < filled; at++) {
      bytes[at] = (byte) (period[at / width] >>> (Byte.SIZE * (at % width)));
    }
    for (; filled < bytes.length; filled *= 2) {
      System.arraycopy(bytes, 0, bytes, filled, Math.min(filled, bytes.length - filled));
    }
    return bytes;
  }
}
