package io.nuvec.distributed.internal.group;

import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/** The checks that a call passes before any byte moves. None allocates unless it fails. */
final class Arguments {
  private Arguments() {}

  static <T> T present(@Nullable T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " is null");
    }
    return value;
  }

  static Memory readable(TypedBuffer buffer, String name) {
    return memoryOf(present(buffer, name));
  }

  static Memory writable(TypedBuffer buffer, String name) {
    Memory memory = readable(buffer, name);
    if (memory.isReadOnly()) {
      throw new IllegalArgumentException(name + " is read-only, but this call writes to it");
    }
    return memory;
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

  /** Checks that the two share no byte, unless {@code inner} lies exactly at that offset. */
  static void apartOrAt(Memory outer, long offset, Memory inner) {
    if (!outer.holdsAt(offset, inner)) {
      apart(outer, inner);
    }
  }

  static void apart(Memory one, Memory other) {
    if (one.overlaps(other)) {
      throw new IllegalArgumentException(
          "the input and the output overlap, so the call would overwrite what it has yet to read");
    }
  }

  static void rank(int rank, String name, Wiring wiring) {
    if (rank < 0 || rank >= wiring.size()) {
      throw new IllegalArgumentException(
          "%s is %d, but the ranks are 0 to %d".formatted(name, rank, wiring.size() - 1));
    }
  }

  /** {@code linked} says by rank whether this one has a link to it. */
  static void peer(int peer, String name, Wiring wiring, boolean[] linked) {
    if (wiring.size() == 1) {
      throw new IllegalArgumentException(
          "a group of one has no other rank to send to or receive from");
    }
    rank(peer, name, wiring);
    if (peer == wiring.rank()) {
      throw new IllegalArgumentException(name + " is " + peer + ", which is this rank itself");
    }
    if (!linked[peer]) {
      throw new IllegalArgumentException(
          ("rank %d has no link to rank %d: this group links only neighbours, here ranks %d and %d."
                  + " Pass the data along the ring, or use a collective.")
              .formatted(wiring.rank(), peer, wiring.left(), wiring.right()));
    }
  }

  /** Returns the buffers in a list with fast random access. */
  static List<TypedBuffer> fusable(List<TypedBuffer> buffers, boolean floatingOnly) {
    List<TypedBuffer> indexed =
        present(buffers, "buffers") instanceof RandomAccess ? buffers : buffers.stream().toList();
    for (int i = 0; i < indexed.size(); i++) {
      writable(indexed.get(i), "one of the buffers");
      if (floatingOnly && !indexed.get(i).dtype().isFloatingPoint()) {
        throw new IllegalArgumentException(
            "buffer %d is %s, but an average needs a floating-point type. Use allSumFused."
                .formatted(i, indexed.get(i)));
      }
    }
    return indexed;
  }
}
