package io.nuvec.distributed.spring.shard.internal;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * This member's copies: it loads what it is told to hold, and keeps each copy up to date.
 *
 * <p>A load misses no update. One that came before the load began was in the storage by then, and a
 * later one is kept, and applied before the copy serves.
 */
final class Copies {
  private static final Logger log = LoggerFactory.getLogger(Copies.class);
  private static final Duration AFTER_A_CHANGE = Duration.ofMillis(300);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

  /** Runs loaders and closes states, so that a simulation can choose when. */
  interface Background {
    void run(Runnable task, Duration delay);
  }

  private final String name;
  private final Definition definition;
  private final Background background;
  private final Runnable onChange;
  private final Map<Integer, Copy> ready = new ConcurrentHashMap<>();

  // Guarded by this.
  private final Map<Integer, Load> loads = new HashMap<>();
  private final SortedMap<Integer, Failure> failures = new TreeMap<>();

  /** They serve, but may lack an update that has failed, and so are loaded again. */
  private final BitSet doubted = new BitSet();

  /** They are not to be loaded just now, as after a failure. */
  private final BitSet pausing = new BitSet();

  private BitSet assigned = new BitSet();
  private BitSet urgent = new BitSet();

  /** It includes loads that were abandoned, until their loaders return. */
  private int runningLoaders;

  /** {@code onChange} must not block. */
  Copies(String name, Definition definition, Background background, Runnable onChange) {
    this.name = name;
    this.definition = definition;
    this.background = background;
    this.onChange = onChange;
  }

  synchronized Holdings holdings(boolean leaving, BitSet failedUpdates) {
    String failure =
        failures.isEmpty()
            ? ""
            : Bits.describe(Bits.of(failures.keySet()))
                + " could not be loaded: "
                + failures.values().iterator().next().cause;
    return new Holdings(
        definition.count(),
        definition.copies(),
        leaving,
        Bits.of(ready.keySet()),
        Bits.of(loads.keySet()),
        failedUpdates,
        failure);
  }

  /** Loads and drops what the map has for that rank. Never blocks. */
  synchronized void follow(ShardMap map, int rank) {
    assigned = map.assignedTo(rank);
    urgent = map.atRisk();
    map.surplusOf(rank).stream().forEach(this::drop);
    Bits.without(Bits.of(loads.keySet()), assigned).stream().forEach(this::abandon);
    if (failures.keySet().removeIf(shard -> !assigned.get(shard))) {
      onChange.run();
    }
    startLoads();
  }

  /**
   * After a change of members, lets the requests that have waited for it go ahead of loading those
   * shards.
   */
  synchronized void putOff(BitSet shards) {
    pause(Bits.without(shards, pausing), AFTER_A_CHANGE);
  }

  /** Has those shards loaded again, from the next {@link #follow}. */
  synchronized void doubt(BitSet shards) {
    doubted.or(shards);
  }

  /** Loads nothing until the next {@link #follow}. */
  synchronized void dropAll() {
    assigned = new BitSet();
    List.copyOf(loads.keySet()).forEach(this::abandon);
    List.copyOf(ready.keySet()).forEach(this::drop);
  }

  /** Empty if no copy is ready here. */
  <T> Optional<T> read(int shard, Copy.Read<T> read) throws Throwable {
    Copy copy = ready.get(shard);
    return copy == null ? Optional.empty() : copy.read(read);
  }

  /** One update at a time. It does nothing if this member neither has nor loads the shard. */
  void update(int shard, Copy.Work update, int requestBytes) throws Throwable {
    Copy copy = keepForLoad(shard, update, requestBytes);
    try {
      if (copy != null) {
        copy.update(update);
      }
    } catch (Throwable e) {
      discard(shard, copy);
      throw e;
    }
  }

  /** Gives the copy that is ready. Under one lock, so that a load cannot end between the two. */
  private synchronized @Nullable Copy keepForLoad(int shard, Copy.Work update, int requestBytes) {
    Load load = loads.get(shard);
    if (load != null && !load.add(update, requestBytes)) {
      failed(
          shard,
          load,
          new IllegalStateException("over 64 MB of updates came while it was loading"));
    }
    return ready.get(shard);
  }

  private synchronized void discard(int shard, @Nullable Copy broken) {
    if (Objects.equals(broken, ready.get(shard))) {
      drop(shard);
      startLoads();
    }
  }

  private void startLoads() {
    BitSet due = Bits.without(assigned, Bits.without(Bits.of(ready.keySet()), doubted));
    due.andNot(pausing);
    due.andNot(Bits.of(loads.keySet()));
    IntStream.concat(Bits.both(due, urgent).stream(), Bits.without(due, urgent).stream())
        .limit(definition.parallelLoads() - runningLoaders)
        .forEach(this::startLoad);
  }

  private void startLoad(int shard) {
    Load load = new Load();
    background.run(() -> load(shard, load), Duration.ZERO);
    runningLoaders++;
    loads.put(shard, load);
    doubted.clear(shard);
    onChange.run();
  }

  private void load(int shard, Load load) {
    Copy copy = null;
    try {
      if (isCurrent(shard, load)) {
        copy =
            new Copy(requireNonNull(definition.source().load(shard), "the loader returned null"));
        for (var missed = catchUp(shard, load, copy);
            missed != null;
            missed = catchUp(shard, load, copy)) {
          copy.update(missed);
        }
      }
    } catch (Throwable e) {
      close(copy);
      failed(shard, load, e);
    } finally {
      loaderReturned();
    }
  }

  /** The lock also keeps a loader from reading the storage before its load takes updates. */
  private synchronized boolean isCurrent(int shard, Load load) {
    return load.equals(loads.get(shard));
  }

  /** Gives the next update that the copy has missed. With none left, the copy serves. */
  private synchronized Copy.@Nullable Work catchUp(int shard, Load load, Copy copy) {
    if (!isCurrent(shard, load)) {
      close(copy);
      return null;
    }
    Copy.Work missed = load.next();
    if (missed == null) {
      loads.remove(shard);
      failures.remove(shard);
      close(ready.put(shard, copy));
      onChange.run();
    }
    return missed;
  }

  private synchronized void failed(int shard, Load load, Throwable thrown) {
    if (!isCurrent(shard, load)) {
      return;
    }
    abandon(shard);
    // One stack trace is enough when the storage is down for all shards.
    log.atLevel(failures.isEmpty() ? Level.WARN : Level.DEBUG)
        .setCause(thrown)
        .log("Shard {} of '{}' could not be loaded, and is tried again", shard, name);
    Failure before = failures.get(shard);
    Duration pause =
        before == null
            ? FIRST_PAUSE
            : Collections.min(List.of(before.pause.multipliedBy(2), LONGEST_PAUSE));
    failures.put(shard, new Failure(thrown.toString(), pause));
    pause(Bits.of(List.of(shard)), pause);
  }

  private void pause(BitSet shards, Duration time) {
    background.run(() -> resume(shards), time);
    pausing.or(shards);
  }

  private synchronized void resume(BitSet shards) {
    pausing.andNot(shards);
    startLoads();
  }

  private synchronized void loaderReturned() {
    runningLoaders--;
    startLoads();
  }

  /** A copy that the load was to replace is still in doubt. */
  private void abandon(int shard) {
    requireNonNull(loads.remove(shard)).abandon();
    doubted.set(shard);
    onChange.run();
  }

  private void drop(int shard) {
    Copy copy = ready.remove(shard);
    if (copy != null) {
      close(copy);
      onChange.run();
    }
  }

  private void close(@Nullable Copy copy) {
    if (copy != null) {
      copy.retire();
      background.run(copy::close, Duration.ZERO);
    }
  }

  private record Failure(String cause, Duration pause) {}
}
