package io.nuvec.distributed.testing;

import io.nuvec.distributed.elastic.RosterStore;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The store of members that share a JVM. */
final class MemoryStore implements RosterStore {
  private final Map<String, Entry> entries = new HashMap<>();

  @Override
  public synchronized Optional<Entry> read(String name) {
    return Optional.ofNullable(entries.get(name));
  }

  @Override
  public synchronized boolean compareAndSet(String name, long version, String text) {
    if (read(name).map(Entry::version).orElse(0L) != version) {
      return false;
    }
    entries.put(name, new Entry(version + 1, text));
    return true;
  }
}
