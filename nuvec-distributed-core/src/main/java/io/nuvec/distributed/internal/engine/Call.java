package io.nuvec.distributed.internal.engine;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.engine.Operation.Trait;
import java.util.HexFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A call in the three words of its header. Calls themselves handle the bare words; this type is for
 * comparing and describing them once something is wrong.
 *
 * @param number counts collectives per group, and sends per pair, from 1
 * @param count the elements of the input
 * @param shape see {@link #shape(int, DType, ReduceOp, int)}
 */
@SuppressWarnings("EnumOrdinal") // The wire format fixes these orders.
public record Call(long number, long count, long shape) {
  /** Stands for the missing side of a send or receive. */
  public static final int NOBODY = -1;

  /** The type in the header of a call on a list, whose buffers travel as they are. */
  public static final DType MIXED_TYPES = DType.UINT8;

  static final int HEADER_BYTES = 3 * Long.BYTES;

  /**
   * Packs a byte each for the operation's code, the type and the reduction, and in the upper half
   * the detail: the root, the {@link #peers}, or a digest of fused buffers.
   */
  public static long shape(int code, DType type, ReduceOp op, int detail) {
    return code | (type.ordinal() << 8) | (op.ordinal() << 16) | ((long) detail << 32);
  }

  public static int peers(int to, int from) {
    return (to << 16) | (from & 0xFFFF);
  }

  /** False for a call that only a later release has. */
  public boolean isKnown() {
    return operation() != null && type() != null && op() != null;
  }

  public boolean isCollective() {
    return !is(Trait.TRANSFER);
  }

  /** Whether the two are the same call, but for their lists of buffers or counts. */
  public boolean differsOnlyInLayoutFrom(Call other) {
    return is(Trait.WITH_LAYOUT)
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
    return new Call(
        number,
        count,
        shape(Operation.RECV.code(), requireNonNull(type()), ReduceOp.SUM, peers(NOBODY, from())));
  }

  /** As the user wrote it, such as {@code allSum(float32 x 12)}. */
  @Override
  public String toString() {
    if (!isKnown()) {
      return "a call of a later release";
    }
    String type = requireNonNull(type()).name().toLowerCase(Locale.ROOT);
    String op = requireNonNull(op()).name();
    return requireNonNull(operation())
        .template()
        .replace("{data}", type + " x " + count)
        .replace("{type}", type)
        .replace("{count}", Long.toString(count))
        .replace("{OP}", op)
        .replace("{Op}", op.charAt(0) + op.substring(1).toLowerCase(Locale.ROOT))
        .replace("{root}", Integer.toString(detail()))
        .replace("{digest}", HexFormat.of().toHexDigits(detail()))
        .replace("{as}", type() == MIXED_TYPES ? "" : ", as " + type)
        .replace("{to}", Integer.toString(to()))
        .replace("{from}", Integer.toString(from()));
  }

  /** With its number, for a list of calls. */
  public String numbered() {
    return isCollective() ? "call " + number + ", " + this : toString();
  }

  /** Null if only a later release has it. */
  public @Nullable Operation operation() {
    return Operation.withCode((int) shape & 0xFF);
  }

  boolean is(Trait trait) {
    Operation operation = operation();
    return operation != null && operation.is(trait);
  }

  int detail() {
    return (int) (shape >> 32);
  }

  private @Nullable DType type() {
    return field(DType.values(), 8);
  }

  private @Nullable ReduceOp op() {
    return field(ReduceOp.values(), 16);
  }

  private <T> @Nullable T field(T[] values, int shift) {
    int index = (int) (shape >> shift) & 0xFF;
    return index < values.length ? values[index] : null;
  }
}
