package io.nuvec.distributed.cli;

import io.nuvec.distributed.cli.Track.Change;
import io.nuvec.distributed.cli.Track.Span;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import tools.jackson.core.JsonGenerator;

/**
 * Writes tracks in the format of Chrome's trace viewer and Perfetto. A track is a process there,
 * with a row for its late arrivals and one for each of its groups.
 */
final class ChromeTrace {
  private static final int LATE_ROW = 0;

  private final JsonGenerator json;
  private final long origin;

  private ChromeTrace(JsonGenerator json, long origin) {
    this.json = json;
    this.origin = origin;
  }

  /** Writes the properties of the trace's one object. */
  static void write(JsonGenerator json, List<Track> tracks, List<LateArrival> late) {
    ChromeTrace trace =
        new ChromeTrace(json, tracks.stream().flatMapToLong(ChromeTrace::timesOf).min().orElse(0));
    json.writeArrayPropertyStart("traceEvents");
    for (int i = 0; i < tracks.size(); i++) {
      trace.writeTrack(i, tracks.get(i));
    }
    late.forEach(trace::writeLateArrival);
    json.writeEndArray();
  }

  private static LongStream timesOf(Track track) {
    return LongStream.concat(
        track.calls().stream().mapToLong(Span::start),
        track.changes().stream().mapToLong(Change::time));
  }

  private void writeTrack(int process, Track track) {
    writeName("process_name", process, LATE_ROW, track.name());
    writeName("thread_name", process, LATE_ROW, "late");
    Map<Long, Row> rows = new HashMap<>();
    for (Span call : track.calls()) {
      Row row = rows.get(call.id().group());
      if (row == null) {
        row = new Row(rows.size() + 1);
        rows.put(call.id().group(), row);
        writeName("thread_name", process, row.id, "calls among " + call.size());
      }
      writeCall(process, row, call);
    }
    track.changes().forEach(change -> writeChange(process, change));
  }

  /** Where the offset steps, a call could overlap the one before, which a viewer would drop. */
  private void writeCall(int process, Row row, Span call) {
    long start = Math.max(row.end, call.start());
    row.end = Math.max(start, call.end());
    begin(call.failed() ? call.operation() + " failed" : call.operation(), "X", process, row.id);
    writeTimes(start, row.end);
    json.writeObjectPropertyStart("args");
    json.writeNumberProperty("number", call.id().number());
    json.writeNumberProperty("bytes", call.bytes());
    json.writeEndObject().writeEndObject();
  }

  private void writeLateArrival(LateArrival late) {
    begin("all others wait", "X", late.track(), LATE_ROW);
    writeTimes(late.since(), late.call().start());
    // Red, in the viewers that take a colour.
    json.writeStringProperty("cname", "terrible");
    json.writeObjectPropertyStart("args");
    json.writeNumberProperty("number", late.call().id().number());
    json.writeEndObject().writeEndObject();
  }

  private void writeChange(int process, Change change) {
    String what = change.cause() == null ? " formed" : " down";
    begin("generation " + change.generation() + what, "i", process, LATE_ROW);
    json.writeStringProperty("s", "p");
    json.writeNumberProperty("ts", micros(change.time() - origin));
    json.writeObjectPropertyStart("args");
    json.writeStringProperty("members", change.members());
    if (change.cause() != null) {
      json.writeStringProperty("cause", change.cause());
    }
    json.writeEndObject().writeEndObject();
  }

  private void writeName(String kind, int process, int row, String name) {
    begin(kind, "M", process, row);
    json.writeObjectPropertyStart("args").writeStringProperty("name", name);
    json.writeEndObject().writeEndObject();
  }

  /** Viewers take the id 0 for the system's own. */
  private void begin(String name, String phase, int process, int row) {
    json.writeStartObject().writeStringProperty("name", name).writeStringProperty("ph", phase);
    json.writeNumberProperty("pid", process + 1).writeNumberProperty("tid", row + 1);
  }

  private void writeTimes(long start, long end) {
    json.writeNumberProperty("ts", micros(start - origin));
    json.writeNumberProperty("dur", micros(end - start));
  }

  private static double micros(long nanos) {
    return nanos / 1e3;
  }

  private static final class Row {
    final int id;
    long end = Long.MIN_VALUE;

    Row(int id) {
      this.id = id;
    }
  }
}
