package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.util.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Selector;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/** What a call must do differently on a virtual thread, in code that also runs on Java 17. */
final class VirtualThreads {
  private static final Class<?> TYPE = type();

  /**
   * Until then a selector blocks the carrier of a virtual thread, instead of parking the thread.
   */
  private static final boolean SELECTORS_PARK = Runtime.version().feature() >= 24;

  private static final Executor SLEEPERS = Threads.pool("nuvec-select");

  private VirtualThreads() {}

  static boolean isCurrent() {
    return TYPE.isInstance(Thread.currentThread());
  }

  static boolean selectingBlocksCarrier() {
    return !SELECTORS_PARK && isCurrent();
  }

  /** Parks while a platform thread selects. An interrupt stays set, but does not end the wait. */
  static void selectElsewhere(Selector selector, long millis) throws IOException {
    Runnable select =
        () -> {
          try {
            selector.select(key -> {}, millis);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    try {
      CompletableFuture.runAsync(select, SLEEPERS).join();
    } catch (CompletionException e) {
      throw new IOException("waiting for the links failed", e.getCause());
    }
  }

  private static Class<?> type() {
    try {
      return Class.forName("java.lang.VirtualThread", /* initialize= */ false, null);
    } catch (ClassNotFoundException e) {
      return Void.class;
    }
  }
}
