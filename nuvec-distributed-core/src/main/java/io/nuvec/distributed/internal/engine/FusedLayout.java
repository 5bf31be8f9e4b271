package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The types and counts of the buffers in this rank's last call on a list, or of the parts in one
 * with counts. Its header has room only for their digest, so they are kept for the message if the
 * digests differ. Each is one word: the count above a byte for the type.
 */
@SuppressWarnings("EnumOrdinal") // The wire format fixes this order.
public final class FusedLayout {
  private long[] entries = {};
  private int length;
  private boolean ofParts;

  /** Such as {@code float32 x 12}. */
  public static String describe(long entry) {
    int type = (int) entry & 0xFF;
    String name = type < DType.values().length ? DType.values()[type].name() : "unknown";
    return name.toLowerCase(Locale.ROOT) + " x " + (entry >>> Byte.SIZE);
  }

  /**
   * The entries, if they are those of this call. Safe from any thread: the digest shows whether
   * they were read while another call replaced them.
   */
  public long @Nullable [] entriesOf(Call call) {
    long[] copy = Arrays.copyOf(entries, length);
    return call.is(Operation.Trait.WITH_LAYOUT) && digest(copy, copy.length) == call.detail()
        ? copy
        : null;
  }

  /** What each entry stands for. */
  public String entryName() {
    return ofParts ? "part" : "buffer";
  }

  /** Returns the digest. The list must have fast random access. */
  public int record(List<TypedBuffer> buffers) {
    ofParts = false;
    resize(buffers.size());
    for (int i = 0; i < length; i++) {
      TypedBuffer buffer = buffers.get(i);
      entries[i] = entry(buffer.count(), buffer.dtype());
    }
    return digest(entries, length);
  }

  public int record(long[] counts, DType type) {
    ofParts = true;
    resize(counts.length);
    for (int i = 0; i < length; i++) {
      entries[i] = entry(counts[i], type);
    }
    return digest(entries, length);
  }

  private void resize(int wanted) {
    length = wanted;
    if (entries.length < wanted) {
      entries = new long[wanted];
    }
  }

  private static long entry(long count, DType type) {
    return (count << Byte.SIZE) + type.ordinal();
  }

  private static int digest(long[] entries, int length) {
    long digest = 0;
    for (int i = 0; i < length; i++) {
      digest = (digest + entries[i] + 1) * 0x9E3779B97F4A7C15L;
      digest ^= digest >>> 32;
    }
    return (int) digest;
  }
}
