package io.nuvec.distributed.internal.util;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * Finds what Java 17 source cannot name. Kept in a constant, such a method handle is inlined as a
 * plain call would be. Whatever is missing is a {@link LinkageError}.
 */
public final class LaterJdk {
  private LaterJdk() {}

  public static Class<?> type(String name) {
    try {
      return Class.forName(name);
    } catch (ClassNotFoundException e) {
      throw missing(e);
    }
  }

  public static Object constant(Class<?> owner, String name) {
    try {
      return owner.getField(name).get(null);
    } catch (ReflectiveOperationException e) {
      throw missing(e);
    }
  }

  /** The handle takes and returns every reference as an {@code Object}. */
  public static MethodHandle method(Class<?> owner, String name, Class<?>... parameters) {
    try {
      MethodHandle method =
          MethodHandles.publicLookup().unreflect(owner.getMethod(name, parameters));
      return method.asType(method.type().erase());
    } catch (ReflectiveOperationException e) {
      throw missing(e);
    }
  }

  private static LinkageError missing(ReflectiveOperationException cause) {
    return new LinkageError("this JDK lacks " + cause.getMessage(), cause);
  }
}
