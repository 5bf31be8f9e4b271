package io.nuvec.distributed.mlx;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/**
 * What the ranks compare before they sum gradients, as {@code nuvec_mlx.py} does.
 *
 * <p>Each rank gathers these four numbers from all, and a fifth that says what the sender does with
 * them. A compiled Python step cannot raise an error, so Python gathers a layout that is new to it
 * twice: at once, and again as part of the step.
 */
record GradientLayout(long gradients, long elements, long buckets, long checksum) {
  private static final long CHECKS = 1;
  private static final long CHECKS_AND_REPEATS = 2;
  private static final int FIELDS = 5;

  static GradientLayout of(List<List<TypedBuffer>> buckets) {
    CRC32 crc = new CRC32();
    crc.update(
        buckets.stream().map(GradientLayout::describe).collect(joining(";")).getBytes(US_ASCII));
    List<TypedBuffer> all = buckets.stream().flatMap(List::stream).toList();
    return new GradientLayout(
        all.size(),
        all.stream().mapToLong(TypedBuffer::count).sum(),
        buckets.size(),
        crc.getValue());
  }

  /** A collective, which throws on every rank unless all have this layout. */
  void requireOnAllRanks(Group group) {
    long[] own = {gradients, elements, buckets, checksum, CHECKS};
    long[] all = new long[FIELDS * group.size()];
    long[] intents;
    do {
      group.allGather(TypedBuffer.of(own), TypedBuffer.of(all));
      intents =
          IntStream.range(0, group.size())
              .mapToLong(rank -> all[FIELDS * rank + FIELDS - 1])
              .toArray();
      for (int rank = 1; rank < group.size(); rank++) {
        if (!at(all, rank).equals(at(all, 0))) {
          IllegalStateException error = difference(all, rank);
          if (Arrays.stream(intents).anyMatch(one -> one != CHECKS && one != CHECKS_AND_REPEATS)) {
            group.abort(error); // That rank goes on to its sums.
          }
          throw error;
        }
      }
    } while (Arrays.stream(intents).anyMatch(one -> one == CHECKS_AND_REPEATS));
  }

  @Override
  public String toString() {
    return "%d gradients of %d elements in %d buckets (checksum %x)"
        .formatted(gradients, elements, buckets, checksum);
  }

  private static String describe(List<TypedBuffer> bucket) {
    return bucket.stream()
        .map(buffer -> buffer.dtype().name().toLowerCase(Locale.ROOT) + ":" + buffer.count())
        .collect(joining(","));
  }

  private static GradientLayout at(long[] all, int rank) {
    int start = FIELDS * rank;
    return new GradientLayout(all[start], all[start + 1], all[start + 2], all[start + 3]);
  }

  private static IllegalStateException difference(long[] all, int rank) {
    return new IllegalStateException(
        ("the gradients differ between ranks: rank 0 has %s, and rank %d has %s. Give every rank"
                + " the same types and sizes, in the order of tree_flatten, and the same bucket"
                + " size. Python ranks call nuvec_mlx.average_in_order.")
            .formatted(at(all, 0), rank, at(all, rank)));
  }
}
