package io.nuvec.distributed.cli;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.nio.ByteBuffer;
import java.util.List;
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

  /** Counts the buffers filled so far. It shifts the patterns, so that stale data is wrong. */
  private long serial;

  BenchWorkload(Group group, Spec spec) {
    this.group = group;
    this.spec = spec;
    BenchOperation operation = spec.operation();
    int ranks = group.size();
    int inputParts = operation == BenchOperation.SUM_SCATTER ? ranks : 1;
    int outputParts = operation == BenchOperation.ALL_GATHER ? ranks : 1;
    long bytesPerElement = (long) spec.type().byteSize() * inputParts * outputParts;
    long part = Math.max(1, spec.bytes() / bytesPerElement);
    boolean listed = operation.takesList();
    bytesPerCall = part * bytesPerElement * (listed ? spec.listed() : 1);
    calls = listed ? 1 : (int) Math.max(1, Math.min(spec.maxBatch(), BATCH_BYTES / bytesPerCall));

    int buffers = listed ? spec.listed() : calls;
    boolean bare =
        spec.heap() && spec.type() == DType.FLOAT32 && operation == BenchOperation.ALL_REDUCE;
    boolean inPlace =
        listed || operation == BenchOperation.ALL_REDUCE || operation == BenchOperation.BROADCAST;
    floatArrays = new float[bare ? buffers : 0][Math.toIntExact(bare ? part : 0)];
    inputs = new TypedBuffer[buffers];
    outputs = new TypedBuffer[buffers];
    for (int i = 0; i < buffers; i++) {
      inputs[i] = bare ? TypedBuffer.of(floatArrays[i]) : allocate(part * inputParts);
      outputs[i] = inPlace ? inputs[i] : allocate(part * outputParts);
    }
    list = List.of(inputs);
    ofRank =
        IntStream.range(0, ranks)
            .mapToObj(r -> BenchPattern.ofRank(spec.type(), r, ranks))
            .toList();
    sum = BenchPattern.ofSum(spec.type(), ranks);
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
      ofRank.get(group.rank()).fill(inputs[i], serial + i);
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
    }
  }

  private long countWrong(TypedBuffer output, long from) {
    long count = output.count();
    return switch (spec.operation()) {
      case ALL_REDUCE, FUSED, UNFUSED -> sum.countWrong(output, 0, count, from);
      case SUM_SCATTER -> sum.countWrong(output, 0, count, from + group.rank() * count);
      case BROADCAST -> ofRank.get(root(from)).countWrong(output, 0, count, from);
      case SEND_RECV -> ofRank.get(neighbour(-1)).countWrong(output, 0, count, from);
      case ALL_GATHER -> {
        long part = count / group.size();
        long wrong = 0;
        for (int rank = 0; rank < group.size(); rank++) {
          wrong += ofRank.get(rank).countWrong(output, rank * part, part, from);
        }
        yield wrong;
      }
    };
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
