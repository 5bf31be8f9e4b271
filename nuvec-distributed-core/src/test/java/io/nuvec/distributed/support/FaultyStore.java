package io.nuvec.distributed.support;

import io.nuvec.distributed.elastic.RosterStore;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** Stands before a real store, counts the calls, and can make them hang as a cut route does. */
public final class FaultyStore implements RosterStore {
  private final RosterStore store;
  private final AtomicLong reads = new AtomicLong();
  private final AtomicLong writes = new AtomicLong();
  private boolean hanging;

  public FaultyStore(RosterStore store) {
    this.store = store;
  }

  public synchronized void hang() {
    hanging = true;
  }

  public synchronized void recover() {
    hanging = false;
    notifyAll();
  }

  public long reads() {
    return reads.get();
  }

  public long writes() {
    return writes.get();
  }

  @Override
  public Optional<Entry> read(String name) throws IOException {
    pass(reads);
    return store.read(name);
  }

  @Override
  public boolean compareAndSet(String name, long version, String text) throws IOException {
    pass(writes);
    return store.compareAndSet(name, version, text);
  }

  private synchronized void pass(AtomicLong count) throws InterruptedIOException {
    count.incrementAndGet();
    try {
      while (hanging) {
        wait();
      }
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
  }
}
