package io.nuvec.distributed.internal.collective;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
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

  private static final Set<Operation> WITH_LAYOUT =
      EnumSet.of(
          Operation.ALL_SUM_FUSED,
          Operation.ALL_AVERAGE_FUSED,
          Operation.ALL_AVERAGE_WEIGHTED,
          Operation.REQUIRE_SAME,
          Operation.ALL_GATHER_WITH_COUNTS);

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

  /** Whether the two are the same call, but for their lists of buffers or counts. */
  public boolean differsOnlyInLayoutFrom(Call other) {
    return hasLayout()
        && number == other.number
        && (int) shape == (int) other.shape
        && !equals(other);
  }

  /** Whom a call that is no collective sends to, or {@link #NOBODY}. */
  public int to() {
    return detail() >> 16;
  }

  /** Whom a call that is no collective receives from, or {@link #NOBODY}. */
  public int from() {
    return (short) detail();
  }

  /** Of a {@code sendRecv}, what is left once its send is done. */
  public Call receiveAlone() {
    return new Call(number, count, shape(Operation.RECV, type(), op(), peers(NOBODY, from())));
  }

  /** As the user wrote it, such as {@code allSum(float32 x 12)}. */
  @Override
  public String toString() {
    Operation operation = operation();
    boolean known = field(DType.values(), 8) != null && field(ReduceOp.values(), 16) != null;
    return operation != null && known ? operation.describe(this) : "an unknown operation";
  }

  /** The name of the method that the user called. */
  public String method() {
    return toString().split("\\(", 2)[0];
  }

  /** With its number, for a list of calls. */
  public String numbered() {
    return isCollective() ? "call " + number + ", " + this : toString();
  }

  /** What each entry of the call's {@link FusedLayout} stands for. */
  public String layoutEntryName() {
    return operation() == Operation.ALL_GATHER_WITH_COUNTS ? "part" : "buffer";
  }

  boolean hasLayout() {
    return WITH_LAYOUT.contains(operation());
  }

  /** The type and the count, such as {@code float32 x 12}. */
  String data() {
    return typeName() + " x " + count;
  }

  String typeName() {
    return type().name().toLowerCase(Locale.ROOT);
  }

  DType type() {
    return requireNonNull(field(DType.values(), 8));
  }

  ReduceOp op() {
    return requireNonNull(field(ReduceOp.values(), 16));
  }

  private @Nullable Operation operation() {
    return field(Operation.values(), 0);
  }

  int detail() {
    return (int) (shape >> 32);
  }

  private <T> @Nullable T field(T[] values, int shift) {
    int index = (int) (shape >> shift) & 0xFF;
    return index < values.length ? values[index] : null;
  }
}
