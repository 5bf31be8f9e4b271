package io.nuvec.distributed.release;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Every call of the release's API, at sizes on both sides of each threshold of wire version 1. Each
 * checks its result. It uses nothing else, so that it runs on the release too.
 */
final class EveryCall {
  // In elements of four bytes.
  private static final int SMALL = 32 * 1024 / 4;
  private static final int STEP = 127 * 1024 / 4;
  private static final int BUCKET = 512 * 1024 / 4;
  private static final int TRAVELS_ALONE = BUCKET / 4;

  /** What fits behind a header in a cell of shared memory, and in a verbs message. */
  private static final int CELL = (56 - 24) / 4;

  private static final int MESSAGE = (32 * 1024 - 32 - 24) / 4;

  private final List<Step> steps = new ArrayList<>();
  private final int size;
  private final int lanes;

  record Step(String name, Consumer<Group> call) {}

  private EveryCall(int size, int addresses) {
    this.size = size;
    lanes = 2 * addresses;
  }

  /** The calls for a group of this many ranks, with this many addresses or cables each. */
  static List<Step> steps(int size, int addresses) {
    EveryCall calls = new EveryCall(size, addresses);
    calls.add("barrier", Group::barrier);
    calls.addReductions();
    calls.addFused();
    calls.addBlockwise();
    return calls.steps;
  }

  static void sum(Group group, int count) {
    int[] data = inputOf(group.rank(), count);
    group.allSum(data);
    int size = group.size();
    expect(data, i -> sumOf(size, i));
  }

  /** Sums that round, so that their bits show the order in which they were added. */
  static int digestOfInexactSums(Group group) {
    int digest = 0;
    for (int count : new int[] {SMALL, SMALL + 1, 2 * STEP * group.size() + 1}) {
      float[] values = new float[count];
      for (int i = 0; i < count; i++) {
        values[i] = 1f / (3 + 7 * group.rank() + i % 1009);
      }
      group.allSum(values);
      digest = 31 * digest + Arrays.hashCode(values);
    }
    return digest;
  }

  private void addReductions() {
    int twoLanes = 2 * STEP * size;
    int tile = STEP * size * lanes;
    IntStream.of(0, 1, CELL, CELL + 1, MESSAGE, MESSAGE + 1, SMALL, SMALL + 1)
        .forEach(this::addSum);
    IntStream.of(STEP * size, STEP * size + 1, twoLanes - 1, twoLanes, twoLanes + 1, tile + 1)
        .distinct()
        .forEach(this::addSum);
    for (DType type : DType.values()) {
      for (ReduceOp op : ReduceOp.values()) {
        if (type != DType.BOOL || op != ReduceOp.SUM) {
          add("allReduce " + type + " " + op, group -> reduce(group, type, op));
        }
      }
    }
  }

  private void addSum(int count) {
    add("allSum " + count, group -> sum(group, count));
  }

  /** Rank 0 has ones and the others zeros, or the reverse, which every type holds. */
  private void reduce(Group group, DType type, ReduceOp op) {
    TypedBuffer in = TypedBuffer.allocate(type, 2);
    TypedBuffer out = TypedBuffer.allocate(type, 2);
    in.setDouble(group.rank() == 0 ? 0 : 1, 1);
    group.allReduce(in, out, op);
    int[] result = {(int) out.getDouble(0), (int) out.getDouble(1)};
    expect(result, i -> op == ReduceOp.MIN ? 0 : op == ReduceOp.SUM && i == 1 ? size - 1 : 1);
  }

  private void addFused() {
    int packs = TRAVELS_ALONE - 1;
    addFusedSum();
    addFusedSum(5, 0, 7);
    addFusedSum(5, packs, 7, TRAVELS_ALONE, 9);
    addFusedSum(packs, packs, packs, packs, 4, 1);
    add(
        "allAverageFused",
        group -> {
          float[] floats = {group.rank() * 2f};
          double[] doubles = {group.rank() * 4.0};
          group.allAverageFused(List.of(TypedBuffer.of(floats), TypedBuffer.of(doubles)));
          expect(new int[] {(int) floats[0], (int) doubles[0]}, i -> (size - 1) * (i + 1));
        });
  }

  private void addFusedSum(int... counts) {
    add(
        "allSumFused " + Arrays.toString(counts),
        group -> {
          List<int[]> data = IntStream.of(counts).mapToObj(n -> inputOf(group.rank(), n)).toList();
          group.allSumFused(data.stream().map(TypedBuffer::of).toList());
          data.forEach(array -> expect(array, i -> sumOf(size, i)));
        });
  }

  private void addBlockwise() {
    int[] counts = {
      0, 1, SMALL, SMALL + 1, STEP, STEP + 1, 2 * STEP - 1, 2 * STEP, lanes * STEP + 1
    };
    for (int count : counts) {
      add("allGather " + count, group -> allGather(group, count));
      add("sumScatter " + count, group -> sumScatter(group, count));
      add("broadcast " + count, group -> broadcast(group, count));
      add("sendRecv " + count, group -> shift(group, count));
      add("send " + count, group -> sendFromLastToFirst(group, count));
    }
    for (int longest : new int[] {0, 9, 4 * SMALL, 4 * SMALL + 1, 8 * STEP - 1, 8 * STEP}) {
      add("allGatherBytes " + longest, group -> allGatherBytes(group, longest));
    }
  }

  private void allGather(Group group, int count) {
    int[] out = new int[size * count];
    group.allGather(TypedBuffer.of(inputOf(group.rank(), count)), TypedBuffer.of(out));
    expect(out, i -> valueOf(i / count, i % count));
  }

  private void sumScatter(Group group, int count) {
    int[] out = new int[count];
    group.sumScatter(TypedBuffer.of(inputOf(group.rank(), size * count)), TypedBuffer.of(out));
    int start = group.rank() * count;
    expect(out, i -> sumOf(size, start + i));
  }

  private void broadcast(Group group, int count) {
    int root = (count + 1) % size;
    int[] data = inputOf(group.rank(), count);
    group.broadcast(TypedBuffer.of(data), root);
    expect(data, i -> valueOf(root, i));
  }

  private void shift(Group group, int count) {
    int right = (group.rank() + 1) % size;
    int left = (group.rank() + size - 1) % size;
    int[] out = new int[count];
    group.sendRecv(TypedBuffer.of(inputOf(group.rank(), count)), right, TypedBuffer.of(out), left);
    expect(out, i -> valueOf(left, i));
  }

  private void sendFromLastToFirst(Group group, int count) {
    int[] data = inputOf(group.rank(), count);
    if (group.rank() == size - 1) {
      group.send(TypedBuffer.of(data), 0);
    } else if (group.rank() == 0) {
      group.recv(TypedBuffer.of(data), size - 1);
      expect(data, i -> valueOf(size - 1, i));
    }
  }

  private void allGatherBytes(Group group, int longest) {
    List<byte[]> all = group.allGatherBytes(bytesOf(group.rank(), longest));
    for (int rank = 0; rank < size; rank++) {
      if (!Arrays.equals(all.get(rank), bytesOf(rank, longest))) {
        throw new AssertionError("the bytes of rank " + rank + " are wrong");
      }
    }
  }

  private void add(String name, Consumer<Group> call) {
    steps.add(new Step(name, call));
  }

  private static byte[] bytesOf(int rank, int longest) {
    byte[] bytes = new byte[longest / (rank + 1)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) (valueOf(rank, i) >> 8);
    }
    return bytes;
  }

  private static int[] inputOf(int rank, int count) {
    int[] values = new int[count];
    Arrays.setAll(values, i -> valueOf(rank, i));
    return values;
  }

  private static int valueOf(int rank, int index) {
    return (1 << rank) * (index * 40_503 + 1);
  }

  private static int sumOf(int size, int index) {
    return ((1 << size) - 1) * valueOf(0, index);
  }

  private static void expect(int[] actual, IntUnaryOperator expected) {
    for (int i = 0; i < actual.length; i++) {
      if (actual[i] != expected.applyAsInt(i)) {
        throw new AssertionError(
            "element %d is %d, not %d".formatted(i, actual[i], expected.applyAsInt(i)));
      }
    }
  }
}
