package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A call in the three words of its header. Calls themselves handle the bare words; this type is for
 * comparing and describing them once something is wrong.
 *
 * @param number counts collectives per group, and sends per pair, from 1
 * @param count the elements of the input
 * @param shape see {@link #shape(Operation, DType, ReduceOp, int)}
 */
@SuppressWarnings("EnumOrdinal") // The wire format fixes these orders.
public record Call(long number, long count, long shape) {
  /** Stands for the missing side of a send or receive. */
  public static final int NOBODY = -1;

  static final int HEADER_BYTES = 3 * Long.BYTES;

  /**
   * Packs a byte each for operation, type and reduction, and in the upper half the detail: the
   * root, the {@link #peers}, or a digest of fused buffers.
   */
  public static long shape(Operation operation, DType type, ReduceOp op, int detail) {
    return operation.ordinal()
        | (type.ordinal() << 8)
        | (op.ordinal() << 16)
        | ((long) detail << 32);
  }

  public static int peers(int to, int from) {
    return (to << 16) | (from & 0xFFFF);
  }

  public boolean isCollective() {
    Operation operation = operation();
    return operation != Operation.SEND
        && operation != Operation.RECV
        && operation != Operation.SEND_RECV;
  }

  /** Whom a call that is no collective sends to, or {@link #NOBODY}. */
  public int to() {
    return detail() >> 16;
  }

  /** Whom a call that is no collective receives from, or {@link #NOBODY}. */
  public int from() {
    return (short) detail();
  }

  /** As the user wrote it, such as {@code allSum(float32 x 12)}. */
  @Override
  public String toString() {
    Operation operation = operation();
    DType type = field(DType.values(), 8);
    ReduceOp op = field(ReduceOp.values(), 16);
    if (operation == null || type == null || op == null) {
      return "an unknown operation";
    }
    String data = type.name().toLowerCase(Locale.ROOT) + " x " + count;
    return switch (operation) {
      case ALL_REDUCE -> reduction(op) + "(" + data + ")";
      case ALL_SUM_FUSED -> "allSumFused" + fused();
      case ALL_AVERAGE_FUSED -> "allAverageFused" + fused();
      case ALL_GATHER -> "allGather(" + data + ")";
      case ALL_GATHER_BYTES -> "allGatherBytes()";
      case SUM_SCATTER -> "sumScatter(" + data + ")";
      case BROADCAST -> "broadcast(" + data + ", root " + detail() + ")";
      case BARRIER -> "barrier()";
      case SEND -> "send(" + data + ", to " + to() + ")";
      case RECV -> "recv(" + data + ", from " + from() + ")";
      case SEND_RECV -> "sendRecv(to " + to() + ", " + data + " from " + from() + ")";
    };
  }

  /** With its number, for a list of calls. */
  public String numbered() {
    return isCollective() ? "call " + number + ", " + this : toString();
  }

  private static String reduction(ReduceOp op) {
    return switch (op) {
      case SUM -> "allSum";
      case MAX -> "allMax";
      case MIN -> "allMin";
    };
  }

  private String fused() {
    return "(%d elements in all, layout %08x)".formatted(count, detail());
  }

  private @Nullable Operation operation() {
    return field(Operation.values(), 0);
  }

  private int detail() {
    return (int) (shape >> 32);
  }

  private <T> @Nullable T field(T[] values, int shift) {
    int index = (int) (shape >> shift) & 0xFF;
    return index < values.length ? values[index] : null;
  }
}
