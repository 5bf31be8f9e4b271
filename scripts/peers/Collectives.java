import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.BiConsumer;

/**
 * One rank of this library, on the public API of any release.
 *
 * <p>Usage: java Collectives FOLDER OPERATION TYPE direct|heap
 */
final class Collectives implements Sampler.Batch {
  private enum Operation {
    ALL_REDUCE,
    ALL_GATHER,
    BROADCAST,
    FUSED
  }

  private record Job(
      Patterns patterns,
      Operation operation,
      DType type,
      boolean heap,
      BiConsumer<Group, List<TypedBuffer>> fusedSum) {}

  private record Buffer(FloatBuffer words, TypedBuffer typed) {}

  private final Group group;
  private final int rank;
  private final int ranks;
  private final Job job;
  private final int words;
  private final Buffer[] in;
  private final Buffer[] out;
  private final List<TypedBuffer> list;
  private int serial;

  private Collectives(Group group, Job job, int bytes, int calls) {
    this.group = group;
    this.job = job;
    rank = group.rank();
    ranks = group.size();
    int parts = job.operation == Operation.ALL_GATHER ? ranks : 1;
    words = Math.max(1, bytes / Float.BYTES / parts);
    in = new Buffer[calls];
    out = new Buffer[calls];
    TypedBuffer[] typed = new TypedBuffer[calls];
    for (int i = 0; i < calls; i++) {
      in[i] = allocate(words);
      out[i] = parts > 1 ? allocate(words * parts) : in[i];
      typed[i] = in[i].typed;
    }
    list = List.of(typed);
  }

  public static void main(String[] arguments) throws IOException {
    serve(arguments, Group::allSumFused);
  }

  static void serve(String[] arguments, BiConsumer<Group, List<TypedBuffer>> fusedSum)
      throws IOException {
    Job job =
        new Job(
            new Patterns(arguments[0]),
            Operation.valueOf(arguments[1].toUpperCase(Locale.ROOT).replace('-', '_')),
            DType.valueOf(arguments[2].toUpperCase(Locale.ROOT)),
            arguments[3].equals("heap"),
            fusedSum);
    try (Group group = Distributed.init()) {
      StringJoiner transports = new StringJoiner(" ");
      for (GroupHealth.Peer peer : group.health().peers()) {
        transports.add(peer.transport());
      }
      Sampler.serve(
          arguments[0],
          group.rank(),
          transports.toString(),
          (bytes, calls) -> new Collectives(group, job, bytes, calls));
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
      job.fusedSum.accept(group, list);
      return;
    }
    for (int i = 0; i < in.length; i++) {
      if (job.operation == Operation.ALL_REDUCE) {
        group.allSum(in[i].typed);
      } else if (job.operation == Operation.ALL_GATHER) {
        group.allGather(in[i].typed, out[i].typed);
      } else {
        group.broadcast(in[i].typed, (serial + i) % ranks);
      }
    }
  }

  @Override
  public void check() {
    for (int i = 0; i < in.length; i++) {
      int shift = (serial + i) % Patterns.PERIOD;
      if (job.operation == Operation.ALL_GATHER) {
        for (int part = 0; part < ranks; part++) {
          job.patterns.check(out[i].words, part * words, words, part, shift);
        }
      } else {
        int pattern = job.operation == Operation.BROADCAST ? (serial + i) % ranks : ranks;
        job.patterns.check(out[i].words, 0, words, pattern, shift);
      }
    }
  }
}
