package io.nuvec.distributed.internal.engine;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A kind of call. The engine itself knows the transfers, and the group defines the collectives. */
public final class Operation {
  /** A header has one byte for the code. */
  static final int CODES = 256;

  private static final AtomicReferenceArray<@Nullable Operation> BY_CODE =
      new AtomicReferenceArray<>(CODES);

  public static final Operation SEND =
      define(8, "send", "send({data}, to {to})", Trait.TRANSFER, Trait.ON_MLX_WIRE);
  public static final Operation RECV =
      define(9, "recv", "recv({data}, from {from})", Trait.TRANSFER, Trait.ON_MLX_WIRE);
  public static final Operation SEND_RECV =
      define(
          10,
          "sendRecv",
          "sendRecv(to {to}, {data} from {from})",
          Trait.TRANSFER,
          Trait.ON_MLX_WIRE);

  private final int code;
  private final String name;
  private final String template;
  private final Set<Trait> traits;

  private Operation(int code, String name, String template, Set<Trait> traits) {
    this.code = code;
    this.name = name;
    this.template = template;
    this.traits = traits;
  }

  /**
   * Adds an operation.
   *
   * @param code stands for it in headers, and so may never change
   * @param name such as {@code allToAll with counts}
   * @param template how messages show a call, with the placeholders of {@link Call#toString}
   */
  public static Operation define(int code, String name, String template, Trait... traits) {
    Operation operation = new Operation(code, name, template, Set.of(traits));
    if (!BY_CODE.compareAndSet(code, null, operation)) {
      throw new IllegalArgumentException(name + " has the code of " + BY_CODE.get(code));
    }
    return operation;
  }

  /** Those that have been defined so far. */
  public static List<Operation> defined() {
    return IntStream.range(0, CODES).mapToObj(BY_CODE::get).filter(Objects::nonNull).toList();
  }

  /** Null for one that only a later release has. */
  static @Nullable Operation withCode(int code) {
    return BY_CODE.get(code);
  }

  public int code() {
    return code;
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }

  /** Such as {@code all_to_all_with_counts}. */
  public String meterName() {
    return name.replaceAll(" |(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
  }

  @Override
  public String toString() {
    return name;
  }

  String template() {
    return template;
  }

  /** What other layers need to know of an operation. */
  public enum Trait {
    /** Between two ranks. All others are collectives. */
    TRANSFER,
    /** A ring on MLX's wire has it too. */
    ON_MLX_WIRE,
    /** The detail in its header is the digest of a {@link FusedLayout}. */
    WITH_LAYOUT
  }
}
