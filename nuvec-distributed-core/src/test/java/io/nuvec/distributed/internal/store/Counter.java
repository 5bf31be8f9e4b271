package io.nuvec.distributed.internal.store;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.support.StoreServer;
import java.io.IOException;
import java.util.Optional;
import java.util.function.LongConsumer;

/** A writer that races others for a record's versions, and checks each text that it reads. */
final class Counter {
  private Counter() {}

  /** Takes the group's name, the number of writes and their size. Starts on a line of input. */
  public static void main(String[] arguments) throws IOException {
    RosterStore store = StoreServer.ofThisProcess();
    store.read(arguments[0]);
    System.out.println("ready");
    if (System.in.read() >= 0) {
      int writes = Integer.parseInt(arguments[1]);
      int size = Integer.parseInt(arguments[2]);
      count(store, arguments[0], writes, size, version -> System.out.println("won " + version));
    }
  }

  static void count(RosterStore store, String name, int writes, int size, LongConsumer won)
      throws IOException {
    long newest = 0;
    for (int done = 0; done < writes; ) {
      Optional<Entry> entry = store.read(name);
      long version = entry.map(Entry::version).orElse(0L);
      if (version < newest || !entry.map(e -> isWhole(e, size)).orElse(true)) {
        throw new AssertionError("read a stale or torn version " + version + " after " + newest);
      }
      boolean written = store.compareAndSet(name, version, text(version + 1, size));
      // A refusal means that somebody else has written that version.
      newest = version + 1;
      if (written) {
        won.accept(newest);
        done++;
      }
    }
  }

  static boolean isWhole(Entry entry, int size) {
    return entry.text().equals(text(entry.version(), size));
  }

  private static String text(long version, int size) {
    return version + "x".repeat(size) + version;
  }
}
