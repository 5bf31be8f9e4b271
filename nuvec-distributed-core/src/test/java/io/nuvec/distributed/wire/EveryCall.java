package io.nuvec.distributed.wire;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Every call of the API, at sizes on both sides of each threshold. Each checks its result. */
final class EveryCall {
  // In elements of four bytes.
  private static final int SMALL = 32 * 1024 / 4;
  private static final int STEP = 127 * 1024 / 4;
  private static final int BUCKET = 512 * 1024 / 4;
  private static final int TRAVELS_ALONE = BUCKET / 4;

  /** The most that a rank takes in at one level of {@code allCombine}, and a relay in a message. */
  private static final int INTAKE = 64 * 1024 / 4;

  private static final int RELAYED = 1024 * 1024 / 4;

  /** The elements in a block of a wire type, and the buffers in a step of {@code requireSame}. */
  private static final int BLOCK = 4096;

  private static final int DIGESTS = 2048;

  private final List<Step> steps = new ArrayList<>();
  private final int size;
  private final int lanes;

  record Step(String name, Consumer<Group> call) {}

  private EveryCall(int size, int addresses) {
    this.size = size;
    lanes = 2 * addresses;
  }

  /** The calls for a group of this many ranks, with this many addresses each. */
  static List<Step> steps(int size, int addresses) {
    EveryCall calls = new EveryCall(size, addresses);
    calls.add("barrier", Group::barrier);
    calls.addReductions();
    calls.addFused();
    calls.addNarrowed();
    calls.addBlockwise();
    calls.addRooted();
    calls.addUneven();
    calls.addComposed();
    return calls.steps;
  }

  static void sum(Group group, int count) {
    int[] data = inputOf(group.rank(), count);
    group.allSum(data);
    int size = group.size();
    expect(data, i -> sumOf(size, i));
  }

  private void addReductions() {
    int twoLanes = 2 * STEP * size;
    int tile = STEP * size * lanes;
    IntStream.of(0, 1, 9, SMALL, SMALL + 1).forEach(this::addSum);
    IntStream.of(
            STEP * size,
            STEP * size + 1,
            twoLanes - 1,
            twoLanes,
            twoLanes + 1,
            tile + 1,
            tile * 5 / 4,
            tile * 5 / 4 + 1)
        .distinct()
        .forEach(this::addSum);
    for (int count : new int[] {SMALL, SMALL + 1, twoLanes + 1}) {
      add("allSum that rounds " + count, group -> sumThatRounds(group, count));
    }
    add("submit", group -> group.submit(same -> sum(same, 9)).join());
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

  /** The bits of the partial sums show the order in which they were added. */
  private void sumThatRounds(Group group, int count) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = i % 1009 + 1f / (101 + 7 * group.rank());
    }
    group.allSum(values);
    expect(truncated(values), i -> size * (i % 1009));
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

  /** Small even numbers, which bfloat16 holds exactly, as it does their sums and means. */
  private void addNarrowed() {
    int[][] layouts = {{}, {5, 0, 8}, {BLOCK, BLOCK + 1}, {2 * SMALL + 1}, {3, BUCKET + 1}};
    for (int[] counts : layouts) {
      String layout = Arrays.toString(counts);
      addFloats(
          "allSumFused as bfloat16 " + layout,
          counts,
          size * (size - 1),
          (group, buffers) -> group.allSumFused(buffers, DType.BFLOAT16));
      addFloats(
          "allAverageFused as bfloat16 " + layout,
          counts,
          size - 1,
          (group, buffers) -> group.allAverageFused(buffers, DType.BFLOAT16));
      // Only the last rank's values count.
      addFloats(
          "allAverageWeighted " + layout,
          counts,
          2 * (size - 1),
          (group, buffers) -> group.allAverageWeighted(buffers, group.rank() == size - 1 ? 4 : 0));
    }
  }

  /** A rank's elements are twice its rank times a pattern, and the result {@code factor} times. */
  private void addFloats(
      String name, int[] counts, int factor, BiConsumer<Group, List<TypedBuffer>> call) {
    add(
        name,
        group -> {
          List<float[]> data = IntStream.of(counts).mapToObj(float[]::new).toList();
          for (float[] values : data) {
            for (int i = 0; i < values.length; i++) {
              values[i] = 2 * group.rank() * (i % 7);
            }
          }
          call.accept(group, data.stream().map(TypedBuffer::of).toList());
          data.forEach(values -> expect(truncated(values), i -> factor * (i % 7)));
        });
  }

  private void addRooted() {
    for (int count : new int[] {0, 1, 2, 3, SMALL, SMALL + 1, STEP, STEP + 1, RELAYED + 1}) {
      int root = (count + 1) % size;
      add("reduce " + count, group -> reduceAt(group, count, root));
      add("gather " + count, group -> gather(group, count, root));
      add("scatter " + count, group -> scatter(group, count, root));
      add("allToAll " + count, group -> allToAll(group, count));
      add("scans " + count, group -> scans(group, count));
      add("broadcastBytes " + count, group -> broadcastBytes(group, 4 * count, root));
    }
  }

  private void reduceAt(Group group, int count, int root) {
    int[] out = new int[group.rank() == root ? count : 0];
    group.reduce(
        TypedBuffer.of(inputOf(group.rank(), count)), TypedBuffer.of(out), ReduceOp.SUM, root);
    expect(out, i -> sumOf(size, i));
  }

  private void gather(Group group, int count, int root) {
    int[] out = new int[group.rank() == root ? size * count : 0];
    group.gather(TypedBuffer.of(inputOf(group.rank(), count)), TypedBuffer.of(out), root);
    expect(out, i -> valueOf(i / count, i % count));
  }

  private void scatter(Group group, int count, int root) {
    int rank = group.rank();
    int[] out = new int[count];
    group.scatter(
        TypedBuffer.of(inputOf(rank, rank == root ? size * count : 0)), TypedBuffer.of(out), root);
    expect(out, i -> valueOf(root, rank * count + i));
  }

  private void scans(Group group, int count) {
    int rank = group.rank();
    int[] upToMine = inputOf(rank, count);
    int[] belowMine = inputOf(rank, count);
    group.scan(TypedBuffer.of(upToMine), ReduceOp.SUM);
    group.exclusiveScan(TypedBuffer.of(belowMine), ReduceOp.SUM);
    expect(upToMine, i -> sumOf(rank + 1, i));
    expect(belowMine, i -> sumOf(rank, i));
  }

  private static void broadcastBytes(Group group, int length, int root) {
    if (!Arrays.equals(
        group.broadcastBytes(bytesOf(group.rank(), length), root), bytesOf(root, length))) {
      throw new AssertionError("the bytes are not the root's");
    }
  }

  private void allToAll(Group group, int count) {
    int rank = group.rank();
    int[] out = new int[size * count];
    group.allToAll(TypedBuffer.of(inputOf(rank, size * count)), TypedBuffer.of(out));
    expect(out, i -> valueOf(i / count, rank * count + i % count));
  }

  private void addUneven() {
    for (int longest : new int[] {0, 1, 9, SMALL, SMALL + 1, 2 * STEP + 1}) {
      add("allGather with counts " + longest, group -> allGatherWithCounts(group, longest));
      add("allToAll with counts " + longest, group -> allToAllWithCounts(group, longest));
      add("sumScatter with counts " + longest, group -> sumScatterWithCounts(group, longest));
    }
  }

  private void allGatherWithCounts(Group group, int longest) {
    IntFunction<int[]> partOf = rank -> inputOf(rank, longest / (rank + 1));
    int[] expected = joined(partOf);
    int[] out = new int[expected.length];
    group.allGather(
        TypedBuffer.of(partOf.apply(group.rank())), TypedBuffer.of(out), countsOf(partOf));
    expect(out, i -> expected[i]);
  }

  private void sumScatterWithCounts(Group group, int longest) {
    long[] counts = countsOf(rank -> new int[longest / (rank + 1)]);
    int start = (int) Arrays.stream(counts, 0, group.rank()).sum();
    int[] in = inputOf(group.rank(), (int) Arrays.stream(counts).sum());
    int[] out = new int[(int) counts[group.rank()]];
    group.sumScatter(TypedBuffer.of(in), TypedBuffer.of(out), counts);
    expect(out, i -> sumOf(size, start + i));
  }

  private void allToAllWithCounts(Group group, int longest) {
    IntFunction<int[]> sent = to -> unevenPart(group.rank(), to, longest);
    IntFunction<int[]> received = from -> unevenPart(from, group.rank(), longest);
    int[] expected = joined(received);
    int[] out = new int[expected.length];
    group.allToAll(
        TypedBuffer.of(joined(sent)), countsOf(sent), TypedBuffer.of(out), countsOf(received));
    expect(out, i -> expected[i]);
  }

  /** Whole, half or empty, so that some pairs have data in only one direction. */
  private int[] unevenPart(int from, int to, int longest) {
    return inputOf(from * size + to, longest * ((from + 2 * to + 2) % 3) / 2);
  }

  private int[] joined(IntFunction<int[]> partOf) {
    return IntStream.range(0, size).flatMap(rank -> IntStream.of(partOf.apply(rank))).toArray();
  }

  private long[] countsOf(IntFunction<int[]> partOf) {
    return IntStream.range(0, size).mapToLong(rank -> partOf.apply(rank).length).toArray();
  }

  private void addComposed() {
    for (int count :
        new int[] {0, 1, INTAKE / 3, INTAKE / 3 + 1, INTAKE / 2, INTAKE / 2 + 1, INTAKE + 1}) {
      add("allCombine " + count, group -> allCombine(group, count));
    }
    for (int buffers : new int[] {0, 1, DIGESTS, DIGESTS + 1}) {
      List<int[]> data = IntStream.range(0, buffers).mapToObj(i -> inputOf(0, 1 + i % 5)).toList();
      add(
          "requireSame " + buffers,
          group -> group.requireSame(data.stream().map(TypedBuffer::of).toList()));
    }
    add(
        "requireSame that differs",
        group ->
            assertThatIllegalStateException()
                .isThrownBy(
                    () -> group.requireSame(List.of(TypedBuffer.of(inputOf(group.rank(), 3))))));
  }

  /** Writes the ranks' digits one after the other, which shows their order. */
  private void allCombine(Group group, int count) {
    int[] data = new int[count];
    Arrays.fill(data, group.rank() + 1);
    group.allCombine(
        TypedBuffer.of(data),
        (lower, higher) -> {
          for (int i = 0; i < count; i++) {
            String digits = (int) lower.getDouble(i) + "" + (int) higher.getDouble(i);
            lower.setDouble(i, Integer.parseInt(digits));
          }
        });
    int allDigits = IntStream.rangeClosed(1, size).reduce(0, (left, digit) -> 10 * left + digit);
    expect(data, i -> allDigits);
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

  private static int[] truncated(float[] values) {
    return IntStream.range(0, values.length).map(i -> (int) values[i]).toArray();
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
