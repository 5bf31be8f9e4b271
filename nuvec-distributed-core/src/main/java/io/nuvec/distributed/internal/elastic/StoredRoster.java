package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.elastic.RecordFormat.UnreadableRecordException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** What a tool may show of a group's record, which leaves the secret out. */
public record StoredRoster(long generation, List<Entry> entries) {
  /** A member, in rank order. */
  public record Entry(String id, HostPort address, boolean hasLeft) {}

  public static Optional<StoredRoster> read(RosterStore store, String name) throws IOException {
    Optional<RosterStore.Entry> stored = store.read(name);
    try {
      return stored.isEmpty()
          ? Optional.empty()
          : Optional.of(of(RecordFormat.read(stored.get().text())));
    } catch (UnreadableRecordException e) {
      throw new IOException("the record of '" + name + "' " + e.getMessage() + ".", e);
    }
  }

  private static StoredRoster of(RosterRecord record) {
    return new StoredRoster(
        record.generation().number(),
        record.generation().members().stream()
            .map(peer -> new Entry(peer.memberId(), peer.address(), record.hasLeft(peer)))
            .toList());
  }
}
