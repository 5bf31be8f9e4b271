package io.nuvec.distributed.internal.util;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

/**
 * Calls that the JIT compiler cannot inline, for a few nanoseconds each.
 *
 * <p>Left alone, C2 inlines a whole call, down to the JDK's sockets, into each of its hot methods.
 * Each such unit takes it up to a second, and is thrown away the first time that any branch in it
 * goes the other way, as at a new size. Cut at these calls, the code is compiled once, in small
 * units, and a surprise costs only one of them.
 *
 * <p>C2 sees through a method handle only if that is a constant. So <b>the field that holds one
 * must not be final</b>.
 */
public final class Uninlined {
  private static MethodHandle step = method(MethodHandles.lookup(), Step.class, "run");

  private Uninlined() {}

  public static boolean run(Step work) throws IOException {
    try {
      return (boolean) step.invokeExact(work);
    } catch (Throwable e) {
      throw rethrown(e);
    }
  }

  /** A handle for the caller's own method of that name, to be called as {@link #run} does. */
  public static MethodHandle method(MethodHandles.Lookup caller, String name) {
    return method(caller, caller.lookupClass(), name);
  }

  /** What a method that declares {@link IOException} has thrown, to be thrown again. */
  public static IOException rethrown(Throwable thrown) {
    if (thrown instanceof IOException checked) {
      return checked;
    }
    throw Unchecked.of(thrown);
  }

  private static MethodHandle method(MethodHandles.Lookup caller, Class<?> owner, String name) {
    try {
      for (Method method : owner.getDeclaredMethods()) {
        if (method.getName().equals(name)) {
          return caller.unreflect(method);
        }
      }
      throw new NoSuchMethodException(name);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(owner + " lacks " + name, e);
    }
  }

  /**
   * One method for sizes up to a limit, and another for those above. With a branch between them, a
   * program's first large call would throw away the code that its small ones run.
   */
  public static final class BySize {
    private final long limit;
    private final MethodHandle[] smallAndLarge;

    public BySize(MethodHandles.Lookup caller, String small, long limit, String large) {
      this.limit = limit;
      smallAndLarge = new MethodHandle[] {method(caller, small), method(caller, large)};
    }

    public MethodHandle forSize(long bytes) {
      int isAbove = (int) ((limit - bytes) >>> (Long.SIZE - 1));
      return smallAndLarge[isAbove];
    }
  }

  /** Work without arguments. Keep it in a field, or each call allocates one. */
  public interface Step {
    boolean run() throws IOException;
  }
}
