package io.nuvec.distributed.internal.engine;

import static io.nuvec.distributed.internal.util.LaterJdk.constant;
import static io.nuvec.distributed.internal.util.LaterJdk.method;
import static io.nuvec.distributed.internal.util.LaterJdk.type;
import static java.lang.invoke.MethodHandles.insertArguments;

import io.nuvec.distributed.internal.util.Unchecked;
import java.lang.invoke.MethodHandle;
import java.nio.ByteOrder;

/**
 * The methods of the Vector API that {@link VectorSums} needs, for the widest vectors that the
 * processor has. This class loads only where the module is there.
 */
final class VectorApi {
  private static final Class<?> SEGMENT = type("java.lang.foreign.MemorySegment");
  private static final Class<?> SPECIES = vectorType("VectorSpecies");
  private static final Class<?> VECTOR = vectorType("Vector");
  private static final Class<?> MASK = vectorType("VectorMask");
  private static final Class<?> OPERATORS = vectorType("VectorOperators");
  private static final Class<?> BINARY = vectorType("VectorOperators$Binary");
  private static final Class<?> FLOATS = vectorType("FloatVector");
  private static final Class<?> DOUBLES = vectorType("DoubleVector");
  private static final Class<?> INTS = vectorType("IntVector");

  static final int BYTES = vectorBytes();

  static final MethodHandle LOAD_FLOATS = load(FLOATS);
  static final MethodHandle STORE_FLOATS = store(FLOATS);
  static final MethodHandle FLOATS_FROM_ARRAY =
      method(FLOATS, "fromArray", SPECIES, float[].class, int.class).bindTo(species(FLOATS));
  static final MethodHandle FLOATS_INTO_ARRAY =
      method(FLOATS, "intoArray", float[].class, int.class);
  static final MethodHandle ADD_FLOATS = method(FLOATS, "add", VECTOR);
  static final MethodHandle FLOAT_IS_NAN = isNan(FLOATS);
  static final MethodHandle BLEND_FLOAT = method(FLOATS, "blend", float.class, MASK);
  static final MethodHandle FLOATS_AS_INTS = method(FLOATS, "reinterpretAsInts");

  static final MethodHandle LOAD_DOUBLES = load(DOUBLES);
  static final MethodHandle STORE_DOUBLES = store(DOUBLES);
  static final MethodHandle ADD_DOUBLES = method(DOUBLES, "add", VECTOR);
  static final MethodHandle DOUBLE_IS_NAN = isNan(DOUBLES);
  static final MethodHandle BLEND_DOUBLE = method(DOUBLES, "blend", double.class, MASK);

  static final MethodHandle LOAD_INTS = load(INTS);
  static final MethodHandle STORE_INTS = store(INTS);
  static final MethodHandle ADD_INTS = method(INTS, "add", VECTOR);
  static final MethodHandle ADD_INT = method(INTS, "add", int.class);
  static final MethodHandle AND_INT = method(INTS, "and", int.class);
  static final MethodHandle SHIFT_LEFT = shift("LSHL");
  static final MethodHandle SHIFT_RIGHT = shift("LSHR");
  static final MethodHandle INTS_AS_FLOATS = method(INTS, "reinterpretAsFloats");

  private VectorApi() {}

  private static MethodHandle load(Class<?> vector) {
    MethodHandle load =
        method(vector, "fromMemorySegment", SPECIES, SEGMENT, long.class, ByteOrder.class);
    return insertArguments(load, 3, ByteOrder.LITTLE_ENDIAN).bindTo(species(vector));
  }

  private static MethodHandle store(Class<?> vector) {
    MethodHandle store = method(vector, "intoMemorySegment", SEGMENT, long.class, ByteOrder.class);
    return insertArguments(store, 3, ByteOrder.LITTLE_ENDIAN);
  }

  /** Takes a vector twice: only a NaN differs from itself. */
  private static MethodHandle isNan(Class<?> vector) {
    MethodHandle compare =
        method(vector, "compare", vectorType("VectorOperators$Comparison"), VECTOR);
    return insertArguments(compare, 1, constant(OPERATORS, "NE"));
  }

  private static MethodHandle shift(String operator) {
    return insertArguments(
        method(INTS, "lanewise", BINARY, int.class), 1, constant(OPERATORS, operator));
  }

  private static int vectorBytes() {
    try {
      return (int) method(SPECIES, "vectorByteSize").invokeExact(species(INTS));
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }

  private static Object species(Class<?> vector) {
    return constant(vector, "SPECIES_PREFERRED");
  }

  private static Class<?> vectorType(String name) {
    return type(Kernels.VECTOR_MODULE + "." + name);
  }
}
