package io.nuvec.distributed.spring.shard.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** A real {@link Holder}, whose background tasks run when the simulation says so. */
final class SimulatedMember {
  /** A shard as the set of the writes that it has. */
  final class State implements AutoCloseable {
    final Set<Integer> writes;
    boolean closed;

    State(Set<Integer> writes) {
      this.writes = writes;
      open++;
    }

    @Override
    public void close() {
      assertThat(closed).isFalse();
      closed = true;
      open--;
    }
  }

  final Holder holder;
  final List<Runnable> tasks = new ArrayList<>();
  boolean hasNews;
  boolean leaving;
  long memberSince;
  int open;
  ShardMap map;

  /** {@code meanwhile} runs after a loader has read the storage, and before it returns. */
  SimulatedMember(int count, int copies, Set<Integer> storage, Runnable meanwhile) {
    Definition.Source loader =
        shard -> {
          Set<Integer> read =
              storage.stream().filter(write -> write % count == shard).collect(Collectors.toSet());
          meanwhile.run();
          return new State(read);
        };
    holder =
        new Holder(
            "simulated",
            new Definition(count, loader, copies, 2, Duration.ZERO),
            (task, delay) -> tasks.add(task),
            () -> hasNews = true);
  }

  /** Empty if it has no copy. */
  Optional<Set<Integer>> read(int shard) {
    return unchecked(() -> holder.copies.read(shard, state -> Set.copyOf(usable(state).writes)));
  }

  /** Returns false if the listener threw. */
  boolean update(int write, boolean throwing) {
    Copy.Work listener =
        state -> {
          if (throwing) {
            throw new IOException("injected");
          }
          return usable(state).writes.add(write);
        };
    return unchecked(
        () -> {
          try {
            holder.update(write, listener, 0);
            return true;
          } catch (IOException e) {
            return false;
          }
        });
  }

  interface Throwing<T> {
    T get() throws Throwable;
  }

  static <T> T unchecked(Throwing<T> code) {
    try {
      return code.get();
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  private static State usable(Object state) {
    assertThat(((State) state).closed).isFalse();
    return (State) state;
  }
}
