package io.nuvec.distributed.spring.shard.internal;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The updates that a member knows of, from which it can tell whether its copies have missed any.
 *
 * <p>An <em>era</em> lasts from one greeting to the next. In an era every member sees every update,
 * one at a time, and its caller returns only once all have. So a member that was in an era, or has
 * loaded its copies since, can lack only an update whose caller has not returned. A member that has
 * never heard of an era with updates may lack any.
 */
final class History {
  /** A member that returns from an era before these makes all load their copies again. */
  private static final int ERAS_KEPT = 128;

  /** The id is random, since a store that has lost its record gives a generation's number twice. */
  record Era(long generation, long id) implements Comparable<Era> {
    static final Era NONE = new Era(0, 0);

    @Override
    public int compareTo(Era other) {
      return generation == other.generation
          ? Long.compare(id, other.id)
          : Long.compare(generation, other.generation);
    }
  }

  /**
   * What a member says of it in a greeting.
   *
   * @param updates how many it knows each era to have had
   * @param lastEra of the last update that it has seen itself
   * @param lastHash of that update's key
   */
  record Report(NavigableMap<Era, Long> updates, Era lastEra, long lastHash) {
    static Report decode(Decoder in) throws ProtocolException {
      NavigableMap<Era, Long> updates = new TreeMap<>();
      for (int left = in.u16(); left > 0; left--) {
        updates.put(new Era(in.i64(), in.i64()), in.i64());
      }
      return new Report(updates, new Era(in.i64(), in.i64()), in.i64());
    }

    Encoder encode(Encoder out) {
      out.u16(updates.size());
      updates.forEach((era, count) -> out.i64(era.generation).i64(era.id).i64(count));
      return out.i64(lastEra.generation).i64(lastEra.id).i64(lastHash);
    }

    /** Whether this member's copies may lack updates whose callers have returned. */
    boolean isBehind(Collection<Report> all) {
      return all.stream()
          .flatMap(Report::latestWithUpdates)
          .anyMatch(era -> !updates.containsKey(era));
    }

    /** Whether the other member's last update has not reached this one. */
    boolean lacksLastOf(Report other) {
      return countOf(other.lastEra) < other.countOf(other.lastEra);
    }

    private long countOf(Era era) {
      return updates.getOrDefault(era, 0L);
    }

    private Stream<Era> latestWithUpdates() {
      return updates.descendingKeySet().stream().filter(era -> countOf(era) > 0).limit(1);
    }
  }

  private final NavigableMap<Era, Long> updates = new TreeMap<>();
  private Era era = Era.NONE;
  private Era lastEra = Era.NONE;
  private long lastHash;

  synchronized Report report() {
    return new Report(new TreeMap<>(updates), lastEra, lastHash);
  }

  /** The generation of the last greeting, or 0. */
  synchronized long generation() {
    return era.generation;
  }

  /**
   * Once this member has dropped or doubted what the reports show it to lack, it knows what they
   * know.
   */
  synchronized void begin(Era next, Collection<Report> all) {
    all.forEach(
        report -> report.updates.forEach((known, count) -> updates.merge(known, count, Math::max)));

    while (updates.size() >= ERAS_KEPT) {
      updates.pollFirstEntry();
    }
    era = next;
    updates.put(era, 0L);
  }

  synchronized void count(long hash) {
    updates.merge(era, 1L, Long::sum);
    lastEra = era;
    lastHash = hash;
  }
}
