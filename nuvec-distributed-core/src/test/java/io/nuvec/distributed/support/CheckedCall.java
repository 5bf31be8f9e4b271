package io.nuvec.distributed.support;

import static io.nuvec.distributed.support.Samples.assertHolds;
import static io.nuvec.distributed.support.Samples.reduced;
import static io.nuvec.distributed.support.Samples.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.Samples.Storage;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One call that makes its own input, and checks its output against plain arithmetic.
 *
 * @param count about the elements of a buffer, or of all its parts together
 * @param seed chooses the root, the counts and the storage, and must be the same on all ranks
 */
public record CheckedCall(Kind kind, DType type, int count, int seed) {
  /** Every collective that moves data, and a shift. */
  public enum Kind {
    ALL_REDUCE,
    ALL_SUM_FUSED,
    ALL_GATHER,
    SUM_SCATTER,
    BROADCAST,
    SEND_RECV,
    REDUCE,
    GATHER,
    SCATTER,
    ALL_GATHER_WITH_COUNTS,
    ALL_TO_ALL,
    ALL_TO_ALL_WITH_COUNTS,
    ALL_COMBINE,
    ALL_AVERAGE_WEIGHTED,
    REQUIRE_SAME,
    SCAN,
    EXCLUSIVE_SCAN,
    SUM_SCATTER_WITH_COUNTS,
    BROADCAST_BYTES;

    public static List<Kind> ofNuvecWireOnly() {
      return Stream.of(values()).filter(kind -> kind.compareTo(REDUCE) >= 0).toList();
    }
  }

  public static CheckedCall of(Kind kind, int count) {
    return new CheckedCall(kind, DType.FLOAT32, count, 1);
  }

  public void run(Group group) {
    new Run(group).run();
  }

  private final class Run {
    private final Group group;
    private final int rank;
    private final int size;
    private final int root;
    private final int part;
    private final ReduceOp op = oneOf(seed, ReduceOp.values());
    private final boolean inPlace;
    private final Storage storage;

    Run(Group group) {
      this.group = group;
      rank = group.rank();
      size = group.size();
      root = seed % size;
      part = (count + size - 1) / size;
      inPlace = (seed / 3 + rank) % 2 == 0;
      storage = oneOf(seed / 7 + rank, Storage.values());
    }

    void run() {
      switch (kind) {
        case ALL_REDUCE, ALL_SUM_FUSED -> allReduce();
        case ALL_GATHER, GATHER -> gather();
        case SUM_SCATTER, SUM_SCATTER_WITH_COUNTS -> sumScatter();
        case SCAN, EXCLUSIVE_SCAN -> scan();
        case BROADCAST_BYTES -> broadcastBytes();
        case BROADCAST -> broadcast();
        case SEND_RECV -> shift();
        case REDUCE -> reduce();
        case SCATTER -> scatter();
        case ALL_GATHER_WITH_COUNTS -> allGatherWithCounts();
        case ALL_TO_ALL, ALL_TO_ALL_WITH_COUNTS -> allToAll();
        case ALL_COMBINE -> allCombine();
        case ALL_AVERAGE_WEIGHTED -> average();
        case REQUIRE_SAME -> group.requireSame(List.of(of(0, count), of(1, 0), of(2, part)));
      }
    }

    private void allReduce() {
      TypedBuffer data = of(rank, count);
      if (kind == Kind.ALL_REDUCE) {
        group.allReduce(data, op);
      } else {
        group.allSumFused(List.of(data.slice(0, part), data.slice(part, count - part)));
      }
      assertHolds(data, i -> reduced(type, kind == Kind.ALL_REDUCE ? op : ReduceOp.SUM, size, i));
    }

    private void sumScatter() {
      long[] counts = each(to -> kind == Kind.SUM_SCATTER ? part : ragged(0, to));
      long start = startOf(counts, rank);
      TypedBuffer in = of(rank, (int) startOf(counts, size));
      TypedBuffer out =
          inPlace ? in.slice(start, counts[rank]) : storage.allocate(type, (int) counts[rank]);
      if (kind == Kind.SUM_SCATTER) {
        group.sumScatter(in, out);
      } else {
        group.sumScatter(in, out, counts);
      }
      LongUnaryOperator sum = i -> reduced(type, ReduceOp.SUM, size, i);
      assertHolds(out, i -> sum.applyAsLong(start + i));
      assertHolds(
          in,
          i ->
              inPlace && i >= start && i < start + out.count()
                  ? sum.applyAsLong(i)
                  : value(type, rank, i));
    }

    private void scan() {
      TypedBuffer data = of(rank, count);
      if (kind == Kind.SCAN) {
        group.scan(data, op);
        assertHolds(data, i -> reduced(type, op, rank + 1, i));
        return;
      }
      group.exclusiveScan(data, op);
      if (rank > 0) {
        assertHolds(data, i -> reduced(type, op, rank, i));
      } else {
        for (int i = 0; i < count; i++) {
          if (data.getDouble(i) != identity()) {
            fail("element %d of %s is %s, not %s", i, data, data.getDouble(i), identity());
          }
        }
      }
    }

    private double identity() {
      double range = type == DType.BOOL ? 2 : Math.pow(256, type.byteSize());
      double least = type.name().startsWith("INT") ? -range / 2 : 0;
      return switch (op) {
        case SUM -> 0;
        case MAX -> type.isFloatingPoint() ? Double.NEGATIVE_INFINITY : least;
        case MIN -> type.isFloatingPoint() ? Double.POSITIVE_INFINITY : least + range - 1;
      };
    }

    private void broadcastBytes() {
      byte[] bytes = new byte[count * type.byteSize()];
      new Random(seed).nextBytes(bytes);
      byte[] elsewhere = inPlace ? null : new byte[1];
      byte[] received = group.broadcastBytes(rank == root ? bytes.clone() : elsewhere, root);
      assertThat(Arrays.mismatch(received, bytes)).isEqualTo(-1);
    }

    private void broadcast() {
      TypedBuffer data = of(rank, count);
      group.broadcast(data, root);
      assertHolds(data, i -> value(type, root, i));
    }

    private void shift() {
      if (size > 1) {
        int left = (rank + size - 1) % size;
        TypedBuffer out = storage.allocate(type, count);
        group.sendRecv(of(rank, count), (rank + 1) % size, out, left);
        assertHolds(out, i -> value(type, left, i));
      }
    }

    private void reduce() {
      TypedBuffer in = of(rank, count);
      TypedBuffer out = inPlace ? in : storage.allocate(type, rank == root ? count : 0);
      group.reduce(in, out, op, root);
      if (rank == root) {
        assertHolds(out, i -> reduced(type, op, size, i));
      }
      if (rank != root || !inPlace) {
        assertHolds(in, i -> value(type, rank, i));
      }
    }

    private void gather() {
      boolean receives = kind == Kind.ALL_GATHER || rank == root;
      TypedBuffer out = storage.allocate(type, receives ? part * size : 0);
      TypedBuffer in = receives ? ownPartOf(out, (long) rank * part, part) : of(rank, part);
      if (kind == Kind.GATHER) {
        group.gather(in, out, root);
      } else {
        group.allGather(in, out);
      }
      assertHolds(out, i -> value(type, (int) (i / part), i % part));
    }

    private void scatter() {
      TypedBuffer in = of(root, rank == root ? part * size : 0);
      long start = (long) rank * part;
      TypedBuffer out =
          rank == root && inPlace ? in.slice(start, part) : storage.allocate(type, part);
      group.scatter(in, out, root);
      assertHolds(out, i -> value(type, root, start + i));
      assertHolds(in, i -> value(type, root, i));
    }

    private void allGatherWithCounts() {
      long[] counts = each(from -> ragged(from, 0));
      TypedBuffer out = storage.allocate(type, (int) startOf(counts, size));
      group.allGather(ownPartOf(out, startOf(counts, rank), (int) counts[rank]), out, counts);
      assertParts(out, counts, from -> from);
    }

    private void allToAll() {
      boolean even = kind == Kind.ALL_TO_ALL;
      long[] sends = each(to -> even ? part : ragged(rank, to));
      long[] receives = each(from -> even ? part : ragged(from, rank));
      TypedBuffer in = storage.allocate(type, (int) startOf(sends, size));
      for (int to = 0; to < size; to++) {
        in.slice(startOf(sends, to), sends[to]).copyFrom(of(rank * size + to, (int) sends[to]));
      }
      TypedBuffer out = storage.allocate(type, (int) startOf(receives, size));
      if (even) {
        group.allToAll(in, out);
      } else {
        group.allToAll(in, sends, out, receives);
      }
      assertParts(out, receives, from -> from * size + rank);
    }

    /** Composes maps x -> ax + b, whose result shows any change of order. */
    private void allCombine() {
      LongUnaryOperator expected =
          i ->
              IntStream.range(0, size).mapToLong(r -> map(r, i)).reduce(Run::compose).orElseThrow();
      TypedBuffer data = storage.of(DType.INT32, count, i -> map(rank, i));
      group.allCombine(
          data,
          (lower, higher) -> {
            assertThat(higher.count()).isEqualTo(lower.count());
            for (int i = 0; i < lower.count(); i++) {
              lower.setLong(i, compose(lower.getLong(i), higher.getLong(i)));
            }
          });
      assertHolds(data, expected);
    }

    /** The weights add up to a power of two, so that every product and sum is exact. */
    private void average() {
      long[] weights = each(r -> r == root ? 0 : (r + seed) % 3);
      weights[root] = 64 - startOf(weights, size);
      DType floats = type.isFloatingPoint() ? type : DType.FLOAT32;
      TypedBuffer data = storage.of(floats, count, i -> 64 * value(floats, rank, i));
      if (weights[rank] == 0 && count > 0) {
        data.setDouble(0, Double.NaN);
      }
      List<TypedBuffer> list = List.of(data.slice(0, part), data.slice(part, count - part));
      assertThat(group.allAverageWeighted(list, (double) weights[rank])).isEqualTo(64);
      assertHolds(
          data,
          i -> IntStream.range(0, size).mapToLong(r -> weights[r] * value(floats, r, i)).sum());
    }

    private static <T> T oneOf(int choice, T[] values) {
      return values[choice % values.length];
    }

    private static long map(int rank, long index) {
      return ((2 * (rank + index) + 3) & 0xFFF) << 12 | ((rank * 37L + 1) & 0xFFF);
    }

    private static long compose(long first, long then) {
      long factor = then >> 12;
      return (factor * (first >> 12) & 0xFFF) << 12 | ((factor * (first & 0xFFF) + then) & 0xFFF);
    }

    /** Empty for a third of the pairs, and else up to three times the even part. */
    private int ragged(int from, int to) {
      Random random = new Random((seed * 1024L + from) * 0x9E3779B97F4A7C15L + to * 0x7FFFFFFFL);
      return random.nextInt(3) == 0 ? 0 : random.nextInt(3 * part + 1);
    }

    private TypedBuffer ownPartOf(TypedBuffer out, long start, int length) {
      TypedBuffer in = inPlace ? out.slice(start, length) : storage.allocate(type, length);
      in.copyFrom(of(rank, length));
      return in;
    }

    private void assertParts(TypedBuffer out, long[] counts, IntUnaryOperator series) {
      for (int from = 0; from < size; from++) {
        int expected = series.applyAsInt(from);
        assertHolds(out.slice(startOf(counts, from), counts[from]), i -> value(type, expected, i));
      }
    }

    private long[] each(IntUnaryOperator ofRank) {
      return IntStream.range(0, size).map(ofRank).asLongStream().toArray();
    }

    private static long startOf(long[] counts, int rank) {
      return Arrays.stream(counts, 0, rank).sum();
    }

    private TypedBuffer of(int series, int length) {
      return storage.of(type, length, i -> value(type, series, i));
    }
  }
}
