import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/**
 * One rank of this library, on the public API.
 *
 * <p>Usage: java Collectives FOLDER TYPE direct|heap
 */
final class Collectives implements Sampler.Batch {
  enum Operation {
    ALL_REDUCE,
    ALL_GATHER,
    BROADCAST,
    FUSED,
    REDUCE,
    GATHER,
    SCATTER,
    ALL_TO_ALL,
    SCAN,
    EXCLUSIVE_SCAN,
    SUM_SCATTER;

    static Operation named(String name) {
      return valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
    }
  }

  /** What another program does differently. */
  interface Variant {
    default Group groupOf(Group all) {
      return all;
    }

    default void fusedSum(Group group, List<TypedBuffer> buffers) {
      group.allSumFused(buffers);
    }
  }

  private record Job(
      Patterns patterns, Operation operation, DType type, boolean heap, Variant variant) {
    boolean isOneOf(Operation... some) {
      return List.of(some).contains(operation);
    }
  }

  private record Buffer(FloatBuffer words, TypedBuffer typed) {}

  private final Group group;
  private final int rank;
  private final int ranks;
  private final Job job;
  private final int words;
  private final long[] counts;
  private final Buffer[] in;
  private final Buffer[] out;
  private final List<TypedBuffer> list;
  private int serial;

  private Collectives(Group group, Job job, int bytes, int calls) {
    this.group = group;
    this.job = job;
    rank = group.rank();
    ranks = group.size();
    int inParts =
        job.isOneOf(Operation.SCATTER, Operation.SUM_SCATTER, Operation.ALL_TO_ALL) ? ranks : 1;
    int outParts =
        job.isOneOf(Operation.ALL_GATHER, Operation.GATHER, Operation.ALL_TO_ALL) ? ranks : 1;
    boolean inPlace = inParts == outParts && !job.isOneOf(Operation.REDUCE, Operation.ALL_TO_ALL);
    words = Math.max(1, bytes / Float.BYTES / Math.max(inParts, outParts));
    counts = new long[ranks];
    Arrays.fill(counts, words);
    in = new Buffer[calls];
    out = new Buffer[calls];
    TypedBuffer[] typed = new TypedBuffer[calls];
    for (int i = 0; i < calls; i++) {
      in[i] = allocate(words * inParts);
      out[i] = inPlace ? in[i] : allocate(words * outParts);
      typed[i] = in[i].typed;
    }
    list = List.of(typed);
  }

  public static void main(String[] arguments) throws IOException {
    serve(arguments, new Variant() {});
  }

  static void serve(String[] arguments, Variant variant) throws IOException {
    Patterns patterns = new Patterns(arguments[0]);
    DType type = DType.valueOf(arguments[1].toUpperCase(Locale.ROOT));
    boolean heap = arguments[2].equals("heap");
    try (Group all = Distributed.init()) {
      Group group = variant.groupOf(all);
      StringJoiner transports = new StringJoiner(" ");
      for (GroupHealth.Peer peer : group.health().peers()) {
        transports.add(peer.transport());
      }
      Sampler.serve(
          arguments[0],
          group.rank(),
          transports.toString(),
          (name, bytes, calls) -> {
            Job job = new Job(patterns, Operation.named(name), type, heap, variant);
            return new Collectives(group, job, bytes, calls);
          });
    }
  }

  private Buffer allocate(int count) {
    if (job.heap) {
      float[] array = new float[count];
      return new Buffer(FloatBuffer.wrap(array), TypedBuffer.of(array));
    }
    ByteBuffer memory = Patterns.direct(count * Float.BYTES);
    return new Buffer(memory.asFloatBuffer(), TypedBuffer.wrap(memory, job.type));
  }

  @Override
  public void fill() {
    serial = (serial + in.length) % (Patterns.PERIOD * ranks);
    for (int i = 0; i < in.length; i++) {
      job.patterns.fill(in[i].words, rank, (serial + i) % Patterns.PERIOD);
    }
  }

  @Override
  public void barrier() {
    group.barrier();
  }

  @Override
  public void run() {
    if (job.operation == Operation.FUSED) {
      job.variant.fusedSum(group, list);
      return;
    }
    for (int i = 0; i < in.length; i++) {
      int root = (serial + i) % ranks;
      switch (job.operation) {
        case ALL_REDUCE -> group.allSum(in[i].typed);
        case ALL_GATHER -> group.allGather(in[i].typed, out[i].typed);
        case BROADCAST -> group.broadcast(in[i].typed, root);
        case REDUCE -> group.reduce(in[i].typed, out[i].typed, ReduceOp.SUM, root);
        case GATHER -> group.gather(in[i].typed, out[i].typed, root);
        case SCATTER -> group.scatter(in[i].typed, out[i].typed, root);
        case SCAN -> group.scan(in[i].typed, ReduceOp.SUM);
        case EXCLUSIVE_SCAN -> group.exclusiveScan(in[i].typed, ReduceOp.SUM);
        case SUM_SCATTER -> group.sumScatter(in[i].typed, out[i].typed, counts);
        default -> group.allToAll(in[i].typed, out[i].typed);
      }
    }
  }

  @Override
  public void check() {
    for (int i = 0; i < in.length; i++) {
      int shift = (serial + i) % Patterns.PERIOD;
      int shiftOfOwnPart = (shift + rank * words) % Patterns.PERIOD;
      int root = (serial + i) % ranks;
      FloatBuffer result = out[i].words;
      if (rank != root && (job.operation == Operation.REDUCE || job.operation == Operation.GATHER)) {
        continue;
      }
      switch (job.operation) {
        case ALL_REDUCE, FUSED, REDUCE -> job.patterns.check(result, 0, words, ranks, shift);
        case BROADCAST -> job.patterns.check(result, 0, words, root, shift);
        case SCATTER -> job.patterns.check(result, 0, words, root, shiftOfOwnPart);
        case SUM_SCATTER -> job.patterns.check(result, 0, words, ranks, shiftOfOwnPart);
        // Scans are checked for two ranks. MPI leaves rank 0 of an exclusive one undefined.
        case SCAN -> job.patterns.check(result, 0, words, rank == 0 ? 0 : ranks, shift);
        case EXCLUSIVE_SCAN -> job.patterns.check(result, 0, rank == 0 ? 0 : words, 0, shift);
        case ALL_GATHER, GATHER -> checkParts(result, shift);
        case ALL_TO_ALL -> checkParts(result, shiftOfOwnPart);
      }
    }
  }

  private void checkParts(FloatBuffer result, int shift) {
    for (int part = 0; part < ranks; part++) {
      job.patterns.check(result, part * words, words, part, shift);
    }
  }
}
