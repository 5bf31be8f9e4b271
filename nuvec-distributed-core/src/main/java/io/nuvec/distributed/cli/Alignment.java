package io.nuvec.distributed.cli;

import io.nuvec.distributed.cli.Track.CallId;
import io.nuvec.distributed.cli.Track.Span;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;

/**
 * Puts tracks on one clock. The machines' clocks may be any way apart, and drift. But ranks begin a
 * collective when they please and end it together, so the ends of the same calls show the offset.
 */
final class Alignment {
  /** The calls that give one offset: enough for a median, and too few for clocks to drift. */
  private static final int CALLS_PER_OFFSET = 64;

  private final Map<CallId, Long> ends = new HashMap<>();

  private Alignment() {}

  /** A track that shares no call with those before it keeps its own clock. */
  static List<Track> of(List<Track> tracks) {
    Alignment alignment = new Alignment();
    List<Track> left = new ArrayList<>(tracks);
    List<Track> aligned = new ArrayList<>();
    while (!left.isEmpty()) {
      // In an elastic group, a latecomer may share calls only with those in between.
      int next = 0;
      while (next < left.size() && alignment.anchorsOf(left.get(next)).isEmpty()) {
        next++;
      }
      aligned.add(alignment.add(left.remove(next % left.size())));
    }
    return aligned;
  }

  private Track add(Track track) {
    LongUnaryOperator offsetAt = offsetsOf(anchorsOf(track));
    List<Span> calls =
        track.calls().stream()
            .map(call -> call.shiftedBy(offsetAt.applyAsLong(call.end())))
            .toList();
    calls.stream().filter(Span::isShared).forEach(call -> ends.putIfAbsent(call.id(), call.end()));
    return new Track(
        track.member(),
        calls,
        track.changes().stream()
            .map(change -> change.shiftedBy(offsetAt.applyAsLong(change.time())))
            .toList());
  }

  /**
   * A call that one rank can end while another has yet to begin it counts only as a last resort.
   */
  private List<Span> anchorsOf(Track track) {
    List<Span> shared =
        track.calls().stream()
            .filter(call -> call.isShared() && ends.containsKey(call.id()))
            .toList();
    List<Span> together = shared.stream().filter(Span::waitsForAll).toList();
    return together.isEmpty() ? shared : together;
  }

  private LongUnaryOperator offsetsOf(List<Span> anchors) {
    NavigableMap<Long, Long> offsets = new TreeMap<>(Map.of(Long.MIN_VALUE, 0L));
    int runs = (anchors.size() + CALLS_PER_OFFSET - 1) / CALLS_PER_OFFSET;
    for (long i = 0; i < runs; i++) {
      List<Span> run =
          anchors.subList(
              (int) (i * anchors.size() / runs), (int) ((i + 1) * anchors.size() / runs));
      long[] differences =
          run.stream()
              .mapToLong(call -> Objects.requireNonNull(ends.get(call.id())) - call.end())
              .sorted()
              .toArray();
      offsets.put(i == 0 ? Long.MIN_VALUE : run.get(0).end(), differences[differences.length / 2]);
    }
    return time -> Objects.requireNonNull(offsets.floorEntry(time)).getValue();
  }
}
