package io.nuvec.distributed.cli;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.BufferAccess;
import io.nuvec.distributed.internal.memory.Memory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * One row's calls, in batches. Each call of a batch has buffers of its own, so that all can be
 * filled before the clock starts and checked after it stops.
 */
final class BenchWorkload {
  /** A batch's buffers stay this small, and so in the cache as one call's would. */
  private static final long BATCH_BYTES = 64 * 1024;

  /**
   * What to time.
   *
   * @param bytes the size of the larger buffer, or of each buffer of a list
   * @param listed the buffers in a list, for the operations that take one
   */
  record Spec(
      BenchOperation operation, DType type, long bytes, boolean heap, int listed, int maxBatch) {
    /** Single calls, on buffers too small to add to the memory that a large row needs. */
    Spec forFirstCalls() {
      return new Spec(operation, type, Math.min(bytes, BATCH_BYTES), heap, listed, 1);
    }
  }

  private final Group group;
  private final Spec spec;
  private final int calls;
  private final long bytesPerCall;
  private final TypedBuffer[] inputs;
  private final TypedBuffer[] outputs;
  private final List<TypedBuffer> list;
  private final float[][] floatArrays;
  private final List<BenchPattern> ofRank;
  private final BenchPattern sum;
  private final BenchPattern input;
  private final long[] counts;
  private final List<List<TypedBuffer>> eachAsAList;

  /** Counts the buffers filled so far. It shifts the patterns, so that stale data is wrong. */
  private long serial;

  BenchWorkload(Group group, Spec spec) {
    this.group = group;
    this.spec = spec;
    BenchOperation operation = spec.operation();
    int ranks = group.size();
    int inputParts = operation.readsAPartForEachRank() ? ranks : 1;
    int outputParts = operation.writesAPartForEachRank() ? ranks : 1;
    long bytesPerElement = (long) spec.type().byteSize() * Math.max(inputParts, outputParts);
    long part = Math.max(1, spec.bytes() / bytesPerElement);
    boolean listed = operation.takesList();
    bytesPerCall = part * bytesPerElement * (listed ? spec.listed() : 1);
    calls = listed ? 1 : (int) Math.max(1, Math.min(spec.maxBatch(), BATCH_BYTES / bytesPerCall));

    int buffers = listed ? spec.listed() : calls;
    boolean bare =
        spec.heap() && spec.type() == DType.FLOAT32 && operation == BenchOperation.ALL_REDUCE;
    floatArrays = new float[bare ? buffers : 0][Math.toIntExact(bare ? part : 0)];
    inputs = new TypedBuffer[buffers];
    outputs = new TypedBuffer[buffers];
    for (int i = 0; i < buffers; i++) {
      inputs[i] = bare ? TypedBuffer.of(floatArrays[i]) : allocate(part * inputParts);
      outputs[i] = operation.isInPlace() ? inputs[i] : allocate(part * outputParts);
    }
    list = List.of(inputs);
    ofRank =
        IntStream.range(0, ranks)
            .mapToObj(r -> BenchPattern.ofRank(spec.type(), r, ranks))
            .toList();
    boolean weighted = operation == BenchOperation.WEIGHTED && ranks > 1;
    int summed =
        switch (operation) {
          case SCAN -> group.rank() + 1;
          case EXCLUSIVE_SCAN -> group.rank();
          default -> weighted ? 2 : ranks;
        };
    sum = BenchPattern.ofSum(spec.type(), summed, weighted ? 2 : ranks);
    if (weighted) {
      input = BenchPattern.twiceOfRank(spec.type(), group.rank());
    } else {
      input = operation == BenchOperation.REQUIRE_SAME ? sum : ofRank.get(group.rank());
    }
    counts = new long[ranks];
    Arrays.fill(counts, part);
    eachAsAList = list.stream().map(List::of).toList();
  }

  int calls() {
    return calls;
  }

  long bytesPerCall() {
    return bytesPerCall;
  }

  void fill() {
    serial += inputs.length;
    for (int i = 0; i < inputs.length; i++) {
      input.fill(inputs[i], serial + i);
    }
  }

  void run() {
    for (int i = 0; i < calls; i++) {
      call(i);
    }
  }

  long countWrong() {
    long wrong = 0;
    for (int i = 0; i < outputs.length; i++) {
      wrong += countWrong(outputs[i], serial + i);
    }
    return wrong;
  }

  private void call(int i) {
    switch (spec.operation()) {
      case ALL_REDUCE -> {
        if (floatArrays.length > 0) {
          group.allSum(floatArrays[i]);
        } else {
          group.allSum(inputs[i]);
        }
      }
      case ALL_GATHER -> group.allGather(inputs[i], outputs[i]);
      case SUM_SCATTER -> group.sumScatter(inputs[i], outputs[i]);
      case BROADCAST -> group.broadcast(inputs[i], root(serial + i));
      case SEND_RECV -> group.sendRecv(inputs[i], neighbour(1), outputs[i], neighbour(-1));
      case FUSED -> group.allSumFused(list);
      case UNFUSED -> {
        for (TypedBuffer buffer : inputs) {
          group.allSum(buffer);
        }
      }
      case REDUCE -> group.reduce(inputs[i], outputs[i], ReduceOp.SUM, root(serial + i));
      case GATHER -> group.gather(inputs[i], outputs[i], root(serial + i));
      case SCATTER -> group.scatter(inputs[i], outputs[i], root(serial + i));
      case ALL_TO_ALL -> group.allToAll(inputs[i], outputs[i]);
      case ALL_TO_ALL_V -> group.allToAll(inputs[i], counts, outputs[i], counts);
      case ALL_GATHER_V -> group.allGather(inputs[i], outputs[i], counts);
      case SUM_SCATTER_V -> group.sumScatter(inputs[i], outputs[i], counts);
      case SCAN -> group.scan(inputs[i], ReduceOp.SUM);
      case EXCLUSIVE_SCAN -> group.exclusiveScan(inputs[i], ReduceOp.SUM);
      case BROADCAST_BYTES -> broadcastBytes(BufferAccess.memoryOf(inputs[i]), root(serial + i));
      case COMBINE -> group.allCombine(inputs[i], TypedBuffer::copyFrom);
      case WEIGHTED -> group.allAverageWeighted(eachAsAList.get(i), group.rank() < 2 ? 1 : 0);
      case REQUIRE_SAME -> group.requireSame(eachAsAList.get(i));
      case SUBMIT -> {
        CompletableFuture<Void> submitted = group.submit(same -> same.allSum(inputs[i]));
        if (i == calls - 1) {
          submitted.join();
        }
      }
      case SPLIT -> {
        try (Group sub = group.split(0, 0)) {
          sub.allSum(inputs[i]);
        }
      }
    }
  }

  private void broadcastBytes(Memory data, int root) {
    if (group.rank() == root) {
      byte[] bytes = new byte[Math.toIntExact(data.size())];
      data.copyTo(0, Memory.wrap(ByteBuffer.wrap(bytes)), 0, bytes.length);
      group.broadcastBytes(bytes, root);
    } else {
      Memory.wrap(ByteBuffer.wrap(group.broadcastBytes(null, root)))
          .copyTo(0, data, 0, data.size());
    }
  }

  private long countWrong(TypedBuffer output, long from) {
    long count = output.count();
    boolean isRoot = group.rank() == root(from);
    return switch (spec.operation()) {
      case ALL_REDUCE,
          FUSED,
          UNFUSED,
          WEIGHTED,
          REQUIRE_SAME,
          SUBMIT,
          SPLIT,
          SCAN,
          EXCLUSIVE_SCAN ->
          sum.countWrong(output, 0, count, from);
      case REDUCE -> isRoot ? sum.countWrong(output, 0, count, from) : 0;
      case COMBINE -> ofRank.get(group.size() - 1).countWrong(output, 0, count, from);
      case SCATTER ->
          ofRank.get(root(from)).countWrong(output, 0, count, from + group.rank() * count);
      case SUM_SCATTER, SUM_SCATTER_V ->
          sum.countWrong(output, 0, count, from + group.rank() * count);
      case BROADCAST, BROADCAST_BYTES -> ofRank.get(root(from)).countWrong(output, 0, count, from);
      case SEND_RECV -> ofRank.get(neighbour(-1)).countWrong(output, 0, count, from);
      case ALL_GATHER, ALL_GATHER_V -> countWrongInParts(output, from);
      case GATHER -> isRoot ? countWrongInParts(output, from) : 0;
      case ALL_TO_ALL, ALL_TO_ALL_V -> countWrongInParts(output, from + group.rank() * counts[0]);
    };
  }

  private long countWrongInParts(TypedBuffer output, long from) {
    long part = output.count() / group.size();
    long wrong = 0;
    for (int rank = 0; rank < group.size(); rank++) {
      wrong += ofRank.get(rank).countWrong(output, rank * part, part, from);
    }
    return wrong;
  }

  /** The root moves on with each call, so that it cannot run ahead of the others. */
  private int root(long call) {
    return (int) (call % group.size());
  }

  private int neighbour(int step) {
    return Math.floorMod(group.rank() + step, group.size());
  }

  private TypedBuffer allocate(long count) {
    DType type = spec.type();
    if (!spec.heap()) {
      return TypedBuffer.allocate(type, count);
    }
    int length = Math.toIntExact(count);
    return switch (type) {
      case BOOL, INT8, UINT8 -> TypedBuffer.wrap(ByteBuffer.allocate(length), type);
      case INT16, UINT16, FLOAT16, BFLOAT16 -> TypedBuffer.of(new short[length], type);
      case INT32, UINT32 -> TypedBuffer.of(new int[length], type);
      case INT64, UINT64 -> TypedBuffer.of(new long[length], type);
      case FLOAT32 -> TypedBuffer.of(new float[length]);
      case FLOAT64 -> TypedBuffer.of(new double[length]);
      case COMPLEX64 -> TypedBuffer.of(new float[2 * length], type);
    };
  }
}
