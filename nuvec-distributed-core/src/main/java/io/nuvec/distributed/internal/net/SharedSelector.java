package io.nuvec.distributed.internal.net;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.Selector;

/** A selector that one thread sleeps on, and that any other may wake, even once it is closed. */
public final class SharedSelector implements Closeable {
  private final Selector selector = Selector.open();

  public SharedSelector() throws IOException {}

  /** For the thread that sleeps on it. */
  public Selector get() {
    return selector;
  }

  public synchronized void wake() {
    if (selector.isOpen()) {
      selector.wakeup();
    }
  }

  @Override
  public synchronized void close() {
    Sockets.closeQuietly(selector);
  }
}
