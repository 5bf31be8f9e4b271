package io.nuvec.distributed.cli;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.IntConsumer;

/**
 * Handles signals by name, which a shutdown hook cannot tell apart. The JDK exports {@code
 * sun.misc.Signal} for this, but naming it in source gives a warning that cannot be suppressed.
 */
final class Signals {
  private Signals() {}

  /** Calls the handler with the signal's number. */
  static void handle(String name, IntConsumer handler) {
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object signal = signalType.getConstructor(String.class).newInstance(name);
      int number = (Integer) signalType.getMethod("getNumber").invoke(signal);
      Runnable action = () -> handler.accept(number);
      MethodHandle run =
          MethodHandles.publicLookup()
              .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
              .bindTo(action);
      Object proxy =
          MethodHandleProxies.asInterfaceInstance(
              handlerType, MethodHandles.dropArguments(run, 0, signalType));
      signalType.getMethod("handle", signalType, handlerType).invoke(null, signal, proxy);
    } catch (ReflectiveOperationException e) {
      Job.say("SIG" + name + " cannot be passed on by this JVM. It will end the ranks as SIGTERM.");
    }
  }
}
