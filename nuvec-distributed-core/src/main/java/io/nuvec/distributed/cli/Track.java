package io.nuvec.distributed.cli;

import io.nuvec.distributed.internal.group.FlightEvents;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.jspecify.annotations.Nullable;

/** One member's events in one recording. Times are nanoseconds, and the calls end in order. */
record Track(String member, List<Span> calls, List<Change> changes) {
  private static final Set<String> ONE_WAY =
      Set.of("broadcast", "broadcastBytes", "reduce", "gather", "scatter", "scan", "exclusiveScan");

  /** A recording has several tracks if its JVM ran several ranks. */
  static List<Track> allIn(Path file) throws IOException {
    Map<String, Track> byMember = new TreeMap<>();
    try (RecordingFile recording = new RecordingFile(file)) {
      while (recording.hasMoreEvents()) {
        RecordedEvent event = recording.readEvent();
        switch (event.getEventType().getName()) {
          case FlightEvents.CALL -> trackOf(event, byMember).calls.add(Span.of(event));
          case FlightEvents.CHANGE -> trackOf(event, byMember).changes.add(Change.of(event));
          default -> {}
        }
      }
    }
    byMember.values().forEach(track -> track.calls.sort(Comparator.comparingLong(Span::end)));
    return List.copyOf(byMember.values());
  }

  /** In a group of fixed size, a member's id is its rank. */
  String name() {
    return member.matches("\\d+") ? "rank " + member : member;
  }

  private static Track trackOf(RecordedEvent event, Map<String, Track> byMember) {
    return byMember.computeIfAbsent(
        event.getString("member"), id -> new Track(id, new ArrayList<>(), new ArrayList<>()));
  }

  private static long nanos(Instant time) {
    return ChronoUnit.NANOS.between(Instant.EPOCH, time);
  }

  /** Names the same collective on every rank. */
  record CallId(long group, long number) {}

  /** One rank's part in a call. */
  record Span(
      CallId id, int size, String operation, long bytes, boolean failed, long start, long end) {
    static Span of(RecordedEvent event) {
      return new Span(
          new CallId(event.getLong("group"), event.getLong("number")),
          event.getInt("size"),
          event.getString("operation"),
          event.getLong("bytes"),
          event.getBoolean("failed"),
          nanos(event.getStartTime()),
          nanos(event.getEndTime()));
    }

    /** Whether other ranks made it too. */
    boolean isShared() {
      return id.number() > 0 && size > 1 && !failed;
    }

    /** Whether it ends on no rank before all have begun it, and so on all at about one moment. */
    boolean waitsForAll() {
      return !ONE_WAY.contains(operation);
    }

    Span shiftedBy(long nanos) {
      return new Span(id, size, operation, bytes, failed, start + nanos, end + nanos);
    }
  }

  /** A group has formed, or gone down for this cause. */
  record Change(long generation, String members, @Nullable String cause, long time) {
    static Change of(RecordedEvent event) {
      return new Change(
          event.getLong("generation"),
          event.getString("members"),
          event.getString("cause"),
          nanos(event.getStartTime()));
    }

    Change shiftedBy(long nanos) {
      return new Change(generation, members, cause, time + nanos);
    }
  }
}
