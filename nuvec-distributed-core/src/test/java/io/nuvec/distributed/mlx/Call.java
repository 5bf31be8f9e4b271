package io.nuvec.distributed.mlx;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Locale;

/**
 * A call that every rank makes: Java's side of it, and its right result. MLX's side is in rank.py.
 *
 * @param argument a broadcast's root, or the step of a shift
 */
record Call(Kind kind, DType type, int count, int argument) {
  enum Kind {
    SUM,
    MAX,
    MIN,
    GATHER,
    SCATTER,
    /** Each rank sends to one neighbour and receives from the other. */
    SHIFT,
    BARRIER,
    BROADCAST
  }

  Call(Kind kind, DType type, int count) {
    this(kind, type, count, 0);
  }

  byte[] make(Group group, Inputs inputs) {
    byte[] in = inputs.of(group.rank(), type, count);
    byte[] out =
        switch (kind) {
          case GATHER -> new byte[in.length * group.size()];
          case SCATTER -> new byte[in.length / group.size()];
          case SHIFT -> new byte[in.length];
          default -> in;
        };
    switch (kind) {
      case SUM, MAX, MIN -> group.allReduce(view(in), ReduceOp.valueOf(kind.name()));
      case GATHER -> group.allGather(view(in), view(out));
      case SCATTER -> group.sumScatter(view(in), view(out));
      case SHIFT -> shift(group, view(in), view(out));
      case BARRIER -> group.barrier();
      case BROADCAST -> group.broadcast(view(in), argument);
    }
    return out;
  }

  byte[] expected(int rank, int size, Inputs inputs) {
    int bytes = count * type.byteSize();
    return switch (kind) {
      case SUM, MAX, MIN -> inputs.reduced(ReduceOp.valueOf(kind.name()), type, count);
      case GATHER -> {
        ByteBuffer all = ByteBuffer.allocate(bytes * size);
        for (int source = 0; source < size; source++) {
          all.put(inputs.of(source, type, count));
        }
        yield all.array();
      }
      case SCATTER ->
          Arrays.copyOfRange(
              inputs.reduced(ReduceOp.SUM, type, count),
              bytes / size * rank,
              bytes / size * (rank + 1));
      case SHIFT -> inputs.of(Math.floorMod(rank - argument, size), type, count);
      case BARRIER -> inputs.of(rank, type, count);
      case BROADCAST -> inputs.of(argument, type, count);
    };
  }

  /** The line that rank.py reads. */
  @Override
  public String toString() {
    return (kind + " " + type + " " + count + " " + argument).toLowerCase(Locale.ROOT);
  }

  private void shift(Group group, TypedBuffer sent, TypedBuffer received) {
    int to = Math.floorMod(group.rank() + argument, group.size());
    if (group.rank() == 0) {
      group.send(sent, to);
    }
    group.recv(received, Math.floorMod(group.rank() - argument, group.size()));
    if (group.rank() != 0) {
      group.send(sent, to);
    }
  }

  private TypedBuffer view(byte[] bytes) {
    return TypedBuffer.wrap(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), type);
  }
}
