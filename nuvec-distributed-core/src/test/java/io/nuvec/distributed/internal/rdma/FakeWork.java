package io.nuvec.distributed.internal.rdma;

import java.util.stream.Stream;

/** A queue of work requests or completions that, like a device's, allocates nothing. */
final class FakeWork {
  private final Entry[] entries;
  private long added;
  private long removed;

  FakeWork(int capacity) {
    entries = Stream.generate(Entry::new).limit(capacity).toArray(Entry[]::new);
  }

  int size() {
    return (int) (added - removed);
  }

  boolean isFull() {
    return size() == entries.length;
  }

  Entry add() {
    return entries[(int) (added++ % entries.length)];
  }

  /** The entry is valid until the next {@link #add}. */
  Entry remove() {
    return entries[(int) (removed++ % entries.length)];
  }

  static final class Entry {
    long id;
    FakeHost.Region region;
    int offset;
    int length;
    int status;
    boolean send;

    int frames() {
      return (length + 4095) / 4096;
    }
  }
}
