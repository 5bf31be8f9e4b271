package io.nuvec.distributed.cli;

import io.nuvec.distributed.cli.Track.CallId;
import io.nuvec.distributed.cli.Track.Span;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * A time in which all other ranks were in a collective, and one had yet to begin it.
 *
 * @param track the index of that rank's track
 * @param since when the last of the others began
 */
record LateArrival(int track, Span call, long since) {
  /** Below this, the error of lining up could be most of it. */
  private static final long LEAST_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** Only in calls that every rank has recorded, or the late one could be missing. */
  static List<LateArrival> among(List<Track> aligned) {
    Map<CallId, List<LateArrival>> byCall = new HashMap<>();
    for (int track = 0; track < aligned.size(); track++) {
      for (Span call : aligned.get(track).calls()) {
        if (call.isShared()) {
          byCall
              .computeIfAbsent(call.id(), id -> new ArrayList<>())
              .add(new LateArrival(track, call, call.start()));
        }
      }
    }
    List<LateArrival> late = new ArrayList<>();
    for (List<LateArrival> arrivals : byCall.values()) {
      arrivals.sort(Comparator.comparingLong(LateArrival::since).reversed());
      LateArrival last = arrivals.get(0);
      if (arrivals.size() == last.call.size()
          && last.since - arrivals.get(1).since >= LEAST_NANOS) {
        late.add(new LateArrival(last.track, last.call, arrivals.get(1).since));
      }
    }
    return late;
  }

  long nanos() {
    return call.start() - since;
  }
}
