package io.nuvec.distributed.support;

import io.nuvec.distributed.elastic.RosterStore;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** Stands before a real store, counts the calls, and can make them hang, crawl or lag. */
public final class FaultyStore implements RosterStore {
  private final RosterStore store;
  private final AtomicLong reads = new AtomicLong();
  private final AtomicLong writes = new AtomicLong();
  private int writesUnderWay;
  private boolean hanging;
  private volatile Duration delay = Duration.ZERO;
  private volatile Entry stale;
  private volatile String lastWords;

  public FaultyStore(RosterStore store) {
    this.store = store;
  }

  /** As a cut route does. */
  public synchronized void hang() {
    hanging = true;
  }

  /** Waits for the writes that have reached the real store. */
  public synchronized void awaitWrites() throws InterruptedException {
    while (writesUnderWay > 0) {
      wait();
    }
  }

  /** A write that contains this text is stored, but its answer and all later calls hang. */
  public void hangAfterWriting(String text) {
    lastWords = text;
  }

  /** Also ends a hang. */
  public synchronized void delayEachCall(Duration delay) {
    this.delay = delay;
    hanging = false;
    notifyAll();
  }

  /** Reads keep returning the record as it is now, as from a replica that has fallen behind. */
  public void lag(String name) throws IOException {
    stale = store.read(name).orElseThrow();
  }

  public synchronized void recover() {
    delay = Duration.ZERO;
    stale = null;
    lastWords = null;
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
    Entry past = stale;
    return past == null ? store.read(name) : Optional.of(past);
  }

  @Override
  public boolean compareAndSet(String name, long version, String text) throws IOException {
    pass(writes);
    boolean written;
    beginWrite();
    try {
      written = store.compareAndSet(name, version, text);
    } finally {
      endWrite();
    }
    String awaited = lastWords;
    if (written && awaited != null && text.contains(awaited)) {
      hang();
      waitWhileHanging();
    }
    return written;
  }

  @Override
  public void release() {
    store.release();
  }

  private synchronized void beginWrite() throws InterruptedIOException {
    waitWhileHanging();
    writesUnderWay++;
  }

  private synchronized void endWrite() {
    writesUnderWay--;
    notifyAll();
  }

  private void pass(AtomicLong count) throws InterruptedIOException {
    count.incrementAndGet();
    waitWhileHanging();
    try {
      Thread.sleep(delay.toMillis());
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
  }

  private synchronized void waitWhileHanging() throws InterruptedIOException {
    try {
      while (hanging) {
        wait();
      }
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
  }
}
