package io.nuvec.distributed.internal.net;

import java.io.Closeable;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Closes what a block has opened, newest first, unless the block gets as far as {@link #commit}.
 */
public final class Rollback implements AutoCloseable {
  private final Deque<Closeable> opened = new ArrayDeque<>();

  public void add(Closeable resource) {
    opened.push(resource);
  }

  /** Returns what now owns the resources. */
  public <T> T commit(T owner) {
    opened.clear();
    return owner;
  }

  @Override
  public void close() {
    opened.forEach(Sockets::closeQuietly);
  }
}
