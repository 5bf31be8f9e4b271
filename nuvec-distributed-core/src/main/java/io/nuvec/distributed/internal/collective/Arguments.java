package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;
import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.ArrayList;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/** Checks that several calls make before any byte moves. None allocates unless it fails. */
public final class Arguments {
  private Arguments() {}

  public static <T> T present(@Nullable T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " is null");
    }
    return value;
  }

  /** Reads one byte, which the JDK refuses if this thread may not touch the memory. */
  static TypedBuffer present(@Nullable TypedBuffer buffer, String name) {
    Memory memory = memoryOf(present((Object) buffer, name));
    try {
      if (memory.size() > 0) {
        memory.getBits(0, 1);
      }
    } catch (RuntimeException refused) {
      throw new IllegalArgumentException(
          "%s lies in an Arena that is closed, or confined to another thread (%s)"
              .formatted(name, refused.getMessage()),
          refused);
    }
    return requireNonNull(buffer);
  }

  static TypedBuffer writable(@Nullable TypedBuffer buffer, String name) {
    TypedBuffer given = present(buffer, name);
    if (memoryOf(given).isReadOnly()) {
      throw new IllegalArgumentException(name + " is read-only, but this call writes to it");
    }
    return given;
  }

  /** Checks that {@code whole} has the type of {@code part}, and {@code parts} times its count. */
  static void multiple(
      TypedBuffer whole, String wholeName, int parts, TypedBuffer part, String partName) {
    if (whole.dtype() != part.dtype() || whole.count() != part.count() * parts) {
      throw new IllegalArgumentException(
          "%s is %s and %s is %s, but %s must have the type of %s and %s"
              .formatted(
                  partName,
                  part,
                  wholeName,
                  whole,
                  wholeName,
                  partName,
                  parts == 1 ? "its count" : parts + " times its count, " + part.count() * parts));
    }
  }

  static void sameType(TypedBuffer in, TypedBuffer out) {
    if (in.dtype() != out.dtype()) {
      throw new IllegalArgumentException(
          "in is %s and out is %s, but they must have one type".formatted(in, out));
    }
  }

  /** Checks that there is a count for each rank, and that together they fill the buffer. */
  static void counts(
      long @Nullable [] counts, String name, int size, TypedBuffer buffer, String bufferName) {
    long[] given = present(counts, name);
    if (given.length != size) {
      throw new IllegalArgumentException(
          "%s has length %d, but needs a count for each of %d ranks"
              .formatted(name, given.length, size));
    }
    long total = 0;
    for (int rank = 0; rank < size; rank++) {
      if (given[rank] < 0 || given[rank] > buffer.count()) {
        throw new IllegalArgumentException(
            "%s[%d] is %d, but %s is %s".formatted(name, rank, given[rank], bufferName, buffer));
      }
      total += given[rank];
    }
    if (total != buffer.count()) {
      throw new IllegalArgumentException(
          "%s add up to %d, but %s is %s. To use a part of it, slice it."
              .formatted(name, total, bufferName, buffer));
    }
  }

  static void ownCount(long[] counts, int rank, TypedBuffer part, String name) {
    if (counts[rank] != part.count()) {
      throw new IllegalArgumentException(
          "%s is %s, but this rank's count, counts[%d], is %d"
              .formatted(name, part, rank, counts[rank]));
    }
  }

  /** The list itself, or a copy if reading it by index is slow. */
  static List<TypedBuffer> indexable(@Nullable List<TypedBuffer> buffers) {
    List<TypedBuffer> given = present(buffers, "buffers");
    return given instanceof RandomAccess ? given : new ArrayList<>(given);
  }

  /**
   * Checks that the two share no byte, unless the input starts exactly at that offset of the
   * output.
   */
  static void apartOrAt(Memory output, long offset, Memory input) {
    long overlap = output.overlapOf(input);
    if (overlap != Memory.APART && overlap != offset) {
      throw new IllegalArgumentException(
          "the input and the output overlap, so the call would overwrite what it has yet to read");
    }
  }

  static void apart(Memory input, Memory output) {
    apartOrAt(output, Memory.APART, input);
  }

  static void rank(int rank, String name, int size) {
    if (rank < 0 || rank >= size) {
      throw new IllegalArgumentException(
          "%s is %d, but the ranks are 0 to %d".formatted(name, rank, size - 1));
    }
  }
}
