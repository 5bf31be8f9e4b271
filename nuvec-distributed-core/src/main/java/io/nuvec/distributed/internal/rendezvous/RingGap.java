package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which ranks of a listed ring are missing, as the rank before a gap knows it. The ring itself
 * shows both ends of the gap. Those in between are dialled one by one, unless one might be an MLX
 * process, which would take the dial for its left neighbour.
 */
final class RingGap implements Closeable {
  private static final Duration DIAL_LIMIT = Duration.ofSeconds(1);

  private final RingRendezvous ring;
  private final FormingWait waiting;
  private final boolean mayDial;
  private final Set<Integer> unanswered = new HashSet<>();
  private @Nullable Errand<Boolean> dial;
  private int dialled;
  private int dials;

  /** Ranks that start for the first time come in any order, and are not worth a dial. */
  RingGap(RingRendezvous ring, FormingWait waiting, boolean formsAgain) {
    this.ring = ring;
    this.waiting = waiting;
    mayDial =
        formsAgain && ring.listed() && MlxProbe.settingThatExcludesMlx(ring.settings()) != null;
  }

  /** {@code last} is the nearest missing rank on the left, if that is known. */
  Set<Integer> missing(@Nullable Integer last) {
    Set<Integer> missing = new TreeSet<>(Set.of(ring.layout().right()));
    if (last != null) {
      missing.add(last);
      between(last).stream().filter(unanswered::contains).forEach(missing::add);
    }
    return missing;
  }

  /** Notes how the last dial went, and begins the next. */
  void explore(int last) throws IOException {
    if (dial != null && dial.isDone()) {
      boolean unused = dial.take() ? unanswered.remove(dialled) : unanswered.add(dialled);
      dial = null;
    }
    List<Integer> between = between(last);
    if (mayDial && dial == null && !between.isEmpty()) {
      int rank = between.get(Math.floorMod(dials++, between.size()));
      dialled = rank;
      dial = new Errand<>(Dialer.POOL, waiting, () -> answers(rank), answered -> {});
    }
  }

  @Override
  public void close() {
    Sockets.closeQuietly(dial);
  }

  private List<Integer> between(int last) {
    int right = ring.layout().right();
    int size = ring.layout().size();
    return IntStream.range(1, Math.floorMod(last - right, size))
        .mapToObj(steps -> (right + steps) % size)
        .filter(rank -> !ring.addressOf(rank).isPlaceholder())
        .toList();
  }

  private boolean answers(int rank) {
    try {
      Dialer.greet(
              ring.addressOf(rank), ring.self(), rank, Purpose.PROBE, Deadline.after(DIAL_LIMIT))
          .close();
      return true;
    } catch (IOException | DistributedConfigurationException notThere) {
      return false;
    }
  }
}
