import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Run from source by {@code SegmentsIT}, as Java 17 cannot compile it. */
class SegmentTrials {
  private static final long BYTES = 200_000;

  public static void main(String[] arguments) {
    LocalRanks.of(2)
        .within(Duration.ofMinutes(2)) // The disk may be slow to take 6 GiB.
        .run(
            group -> {
              if (arguments.length > 0) {
                sumMappedFile(group, Path.of(arguments[0], "rank-" + group.rank()));
              } else {
                sumEveryKind(group);
                refuseWhatCannotBeTouched(group);
                showTheVectorApiOneClassOfSegment();
              }
            });
  }

  private static void sumEveryKind(Group group) {
    try (Arena confined = Arena.ofConfined();
        Arena shared = Arena.ofShared()) {
      for (MemorySegment whole :
          List.of(
              confined.allocate(BYTES + 8),
              shared.allocate(BYTES + 8),
              MemorySegment.ofArray(new byte[(int) BYTES + 8]),
              MemorySegment.ofArray(new float[(int) BYTES]),
              MemorySegment.ofArray(new long[(int) BYTES]))) {
        for (int offset : new int[] {0, 2, 4}) {
          sum(group, whole.asSlice(offset, BYTES));
        }
      }
      TypedBuffer fixed = floats(confined.allocateFrom(JAVA_FLOAT, 7).asReadOnly());
      float[] result = new float[1];
      group.allReduce(fixed, TypedBuffer.of(result), ReduceOp.SUM);
      assertThat(result).containsExactly(14);
      refuses(() -> group.allSum(fixed), "read-only");
      group.allSum(floats(MemorySegment.NULL));
    }
  }

  private static void refuseWhatCannotBeTouched(Group group) {
    TypedBuffer freed;
    try (Arena arena = Arena.ofConfined()) {
      freed = floats(arena.allocate(64));
    }
    TypedBuffer anothers =
        CompletableFuture.supplyAsync(() -> floats(Arena.ofConfined().allocate(64))).join();
    TypedBuffer fine = TypedBuffer.allocate(DType.FLOAT32, 16);
    // On one rank alone, so that a byte sent would put the two out of step.
    for (TypedBuffer bad : group.rank() == 0 ? List.of(freed, anothers) : List.<TypedBuffer>of()) {
      String why = "an Arena that is closed, or confined to another thread";
      refuses(() -> group.allSum(bad), why);
      refuses(() -> group.allReduce(bad, fine, ReduceOp.SUM), why);
      refuses(() -> group.allSumFused(List.of(fine, bad)), why);
      refuses(() -> group.send(bad, 1), why);
      refuses(() -> group.recv(bad, 1), why);
    }
    sum(group, Arena.ofAuto().allocate(64));
    refuses(() -> TypedBuffer.wrapSegment(new float[1], DType.FLOAT32), "is a float[], and not");
    refuses(() -> floats(MemorySegment.ofArray(new float[1]).asReadOnly()), "the writable one");
  }

  private static void showTheVectorApiOneClassOfSegment() throws IOException {
    try (FileChannel file =
        FileChannel.open(Files.createTempFile("mapped", ""), READ, WRITE, DELETE_ON_CLOSE)) {
      Memory mapped = Memory.wrap(file.map(FileChannel.MapMode.READ_WRITE, 0, 65));
      assertThat(mapped.segment(0, 64)).hasSameClassAs(Memory.allocate(64).segment(0, 64));
      assertThat(mapped.segment(1, 64)).isNull();
    }
  }

  private static void sumMappedFile(Group group, Path file) throws IOException {
    long gibibyte = 1L << 30;
    try (FileChannel channel = FileChannel.open(file, CREATE_NEW, READ, WRITE);
        Arena arena = Arena.ofConfined()) {
      MemorySegment mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 3 * gibibyte, arena);
      sum(group, mapped);
      TypedBuffer tail = floats(mapped.asSlice(3 * gibibyte - 8));
      refuses(() -> group.allSumFused(List.of(floats(mapped), tail)), "overlap");
      refuses(() -> tail.copyFrom(floats(mapped).slice(3 * gibibyte / 4 - 3, 2)), "overlap");
    }
  }

  private static void sum(Group group, MemorySegment segment) {
    long count = segment.byteSize() / Float.BYTES;
    for (long i = 0; i < count; i++) {
      segment.setAtIndex(JAVA_FLOAT_UNALIGNED, i, (group.rank() + 1) * patternAt(i));
    }
    group.allSum(floats(segment));
    for (long i = 0; i < count; i++) {
      if (segment.getAtIndex(JAVA_FLOAT_UNALIGNED, i) != 3 * patternAt(i)) {
        throw new AssertionError("element " + i + " of " + segment + " is wrong");
      }
    }
  }

  /** Differs between places that are a power of two apart. */
  private static float patternAt(long index) {
    return (index * 0x9E3779B97F4A7C15L) >>> 44;
  }

  private static TypedBuffer floats(MemorySegment segment) {
    return TypedBuffer.wrapSegment(segment, DType.FLOAT32);
  }

  private static void refuses(Runnable call, String why) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(why);
  }
}
