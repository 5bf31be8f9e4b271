package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.monitor.CallClock.Reading;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/**
 * Finds the rank that keeps the others waiting. In a ring every rank waits for its neighbour, so
 * whom a rank waits for says little. But collectives keep all ranks at one pace, so the one that
 * spends the most time between calls, and the least inside, is the one that sets it.
 *
 * <p>Ranks are compared over the same calls, and no clock with another.
 */
final class Stragglers {
  /** The readings that "lately" covers. */
  private static final int WINDOW = 8;

  /** Enough that a window is left in common with a rank whose reports take many hops. */
  private static final int KEPT = 3 * WINDOW;

  /** What the calls that {@link CallClock} leaves out could add up to, for each call. */
  private static final long LEAST_LEAD_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

  /** Once calls have stopped for this much longer than the window lasted, nobody waits. */
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final int rank;
  private final List<List<Reading>> readings;

  Stragglers(int rank, int size) {
    this.rank = rank;
    readings = IntStream.range(0, size).<List<Reading>>mapToObj(peer -> new ArrayList<>()).toList();
  }

  void add(int peer, Reading reading) {
    List<Reading> known = readings.get(peer);
    if (reading.collectives() > (known.isEmpty() ? 0 : last(known).collectives())) {
      known.add(reading);
      if (known.size() > KEPT) {
        known.remove(0);
      }
    }
  }

  /** It must lead in both halves of the window, so that a single pause names nobody. */
  OptionalInt find(long nowNanos) {
    if (readings.stream().anyMatch(List::isEmpty)) {
      return OptionalInt.empty();
    }
    long to = readings.stream().mapToLong(known -> last(known).collectives()).min().orElseThrow();
    long from = startOfWindow(to);
    List<Reading> own = readings.get(rank);
    if (to - from < 2
        || nowNanos - last(own).nanos() > between(own, from, to, Reading::nanos) + GRACE_NANOS) {
      return OptionalInt.empty();
    }
    long middle = (from + to) / 2;
    Lead whole = leadIn(from, to);
    return whole.isClear()
            && leadIn(from, middle).confirms(whole)
            && leadIn(middle, to).confirms(whole)
            && othersWaitedFor(whole, from, to)
        ? OptionalInt.of(whole.rank())
        : OptionalInt.empty();
  }

  private long startOfWindow(long end) {
    List<Reading> own = readings.get(rank);
    int upToEnd = (int) own.stream().filter(reading -> reading.collectives() <= end).count();
    long known = readings.stream().mapToLong(all -> all.get(0).collectives()).max().orElseThrow();
    return Math.max(known, own.get(Math.max(0, upToEnd - 1 - WINDOW)).collectives());
  }

  /** A lead is clear if it is more than a tenth, and more than the others differ. */
  private Lead leadIn(long from, long to) {
    double[] away = ofEach(from, to, reading -> reading.nanos() - reading.insideNanos());
    double[] sorted = Arrays.stream(away).sorted().toArray();
    double most = sorted[sorted.length - 1];
    double next = sorted[sorted.length - 2];
    double least =
        Math.max(Math.max(next / 10, next - sorted[0]), (double) (to - from) * LEAST_LEAD_NANOS);
    int leader = IntStream.range(0, away.length).filter(r -> away[r] == most).min().orElseThrow();
    return new Lead(leader, most - next, most - next > least);
  }

  /**
   * A pause of all ranks, which their readings cut differently, could look like one rank's lead.
   */
  private boolean othersWaitedFor(Lead lead, long from, long to) {
    double[] inside = ofEach(from, to, Reading::insideNanos);
    double own = inside[lead.rank()];
    double others = (Arrays.stream(inside).sum() - own) / (inside.length - 1);
    return others - own > lead.nanos() / 2;
  }

  private double[] ofEach(long from, long to, ToLongFunction<Reading> time) {
    return readings.stream().mapToDouble(known -> between(known, from, to, time)).toArray();
  }

  /** Where a rank has no reading for a call, those on either side are weighed. */
  private static double between(
      List<Reading> known, long from, long to, ToLongFunction<Reading> time) {
    double total = 0;
    for (int i = 1; i < known.size(); i++) {
      Reading start = known.get(i - 1);
      Reading end = known.get(i);
      long shared = Math.min(to, end.collectives()) - Math.max(from, start.collectives());
      double share = Math.max(0, shared) / (double) (end.collectives() - start.collectives());
      total += share * (time.applyAsLong(end) - time.applyAsLong(start));
    }
    return total;
  }

  private static Reading last(List<Reading> known) {
    return known.get(known.size() - 1);
  }

  /** By how much a rank spent longer between calls than any other. */
  private record Lead(int rank, double nanos, boolean isClear) {
    boolean confirms(Lead other) {
      return isClear && rank == other.rank;
    }
  }
}
