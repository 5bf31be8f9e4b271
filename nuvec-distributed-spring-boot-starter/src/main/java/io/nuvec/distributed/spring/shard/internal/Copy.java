package io.nuvec.distributed.spring.shard.internal;

import java.util.Optional;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One loaded state of a shard. Reads share it, and an update or its closing has it alone. */
final class Copy {
  private static final Logger log = LoggerFactory.getLogger(Copy.class);

  /** The application's listener, with its request. */
  interface Work {
    @Nullable Object on(Object state) throws Throwable;
  }

  /**
   * A read. What it gives must not be a part of the state, which may change once it has returned.
   */
  interface Read<T> {
    T of(Object state) throws Throwable;
  }

  private final Object state;
  private final ReadWriteLock lock = new ReentrantReadWriteLock();
  private volatile boolean retired;

  Copy(Object state) {
    this.state = state;
  }

  /** Empty if it has been retired. */
  <T> Optional<T> read(Read<T> read) throws Throwable {
    lock.readLock().lock();
    try {
      return retired ? Optional.empty() : Optional.of(read.of(state));
    } finally {
      lock.readLock().unlock();
    }
  }

  /** One that throws may have done half its work, so no read gets this copy after it. */
  void update(Work work) throws Throwable {
    lock.writeLock().lock();
    try {
      if (!retired) {
        work.on(state);
      }
    } catch (Throwable e) {
      retire();
      throw e;
    } finally {
      lock.writeLock().unlock();
    }
  }

  /** Begins no more work. Never blocks. */
  void retire() {
    retired = true;
  }

  /** Once it is retired: waits for the work that has begun, and closes the state. */
  void close() {
    lock.writeLock().lock();
    try {
      if (state instanceof AutoCloseable resource) {
        resource.close();
      }
    } catch (Exception e) {
      log.warn("A shard's state could not be closed", e);
    } finally {
      lock.writeLock().unlock();
    }
  }
}
