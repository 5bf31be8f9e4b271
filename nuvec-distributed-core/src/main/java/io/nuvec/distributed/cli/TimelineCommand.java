package io.nuvec.distributed.cli;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.cli.Track.CallId;
import io.nuvec.distributed.cli.Track.Span;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "timeline",
    showDefaultValues = true,
    description = {
      "Merges the ranks' flight recordings into one trace, and says who was late.",
      "Start each rank with -XX:StartFlightRecording:filename=FOLDER. Open the trace in Perfetto or"
          + " chrome://tracing."
    })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class TimelineCommand implements Callable<Integer> {
  private static final String ROW = "%-16s %10s %14s %11s %14s%n";

  @Spec private CommandSpec command;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      defaultValue = "timeline.json",
      description = "The trace to write.")
  private Path output;

  @Parameters(
      arity = "1..*",
      paramLabel = "RECORDING",
      description = "A .jfr file, or a folder of them.")
  private List<Path> recordings;

  @Override
  public Integer call() {
    if (output.toString().endsWith(".jfr")) {
      throw new DistributedException(
          "the output, " + output + ", would replace a recording. Name a .json file.");
    }
    List<Track> tracks = new ArrayList<>(Alignment.of(read()));
    tracks.sort(
        Comparator.comparing((Track track) -> track.member().length())
            .thenComparing(Track::member));
    List<LateArrival> late = LateArrival.among(tracks);
    try (PrintWriter out = new PrintWriter(Files.newBufferedWriter(output))) {
      JsonLine.print(out, json -> ChromeTrace.write(json, tracks, late));
      if (out.checkError()) {
        throw new IOException("the disk may be full");
      }
    } catch (IOException e) {
      throw new DistributedException("cannot write " + output + " (" + e + ")", e);
    }
    summarize(tracks, late);
    return 0;
  }

  private List<Track> read() {
    List<Track> tracks = new ArrayList<>();
    Set<Path> seen = new LinkedHashSet<>();
    Map<Part, Path> origins = new HashMap<>();
    for (Path given : recordings) {
      Path reading = given;
      try {
        for (Path file : filesIn(given)) {
          reading = file;
          if (seen.add(file.toRealPath())) {
            for (Track track : Track.allIn(file)) {
              requireNew(track, file, origins);
              tracks.add(track);
            }
          }
        }
      } catch (IOException e) {
        throw new DistributedException(
            "cannot read %s as a flight recording (%s)".formatted(reading, e), e);
      }
    }
    if (tracks.isEmpty()) {
      throw new DistributedException(
          "no recording in "
              + recordings
              + " has a call. Record the ranks themselves, and not launch.");
    }
    return tracks;
  }

  /** A member that counted twice in a call would hide the late one, or stand in for it. */
  private static void requireNew(Track track, Path file, Map<Part, Path> origins) {
    for (Span call : track.calls()) {
      Path earlier =
          call.isShared() ? origins.put(new Part(track.member(), call.id()), file) : null;
      if (earlier != null && !earlier.equals(file)) {
        throw new DistributedException(
            "%s and %s hold the same calls of %s. Give one recording of each process, from one run."
                .formatted(earlier, file, track.name()));
      }
    }
  }

  /**
   * A JVM that was killed leaves an empty file, which a folder's other recordings can do without.
   */
  private static List<Path> filesIn(Path given) throws IOException {
    if (!Files.isDirectory(given)) {
      return List.of(given);
    }
    try (Stream<Path> files = Files.list(given)) {
      return files
          .filter(file -> file.toString().endsWith(".jfr") && file.toFile().length() > 0)
          .sorted()
          .toList();
    }
  }

  private void summarize(List<Track> tracks, List<LateArrival> late) {
    PrintWriter out = command.commandLine().getOut();
    out.printf(ROW, "member", "calls", "in calls", "came last", "others waited");
    for (int i = 0; i < tracks.size(); i++) {
      int index = i;
      List<Span> calls = tracks.get(i).calls();
      LongSummaryStatistics waits =
          late.stream()
              .filter(one -> one.track() == index)
              .mapToLong(LateArrival::nanos)
              .summaryStatistics();
      long inCalls = calls.stream().mapToLong(call -> call.end() - call.start()).sum();
      out.printf(
          ROW,
          tracks.get(i).name(),
          calls.size(),
          seconds(inCalls),
          waits.getCount(),
          seconds(waits.getSum()));
    }
    int ranks =
        tracks.stream()
            .flatMap(track -> track.calls().stream())
            .mapToInt(Span::size)
            .max()
            .orElse(0);
    long members = tracks.stream().map(Track::member).distinct().count();
    if (members < ranks) {
      out.printf(
          "Only %d of %d ranks were recorded, so the late one may be missing.%n", members, ranks);
    }
    out.println("Wrote " + output);
    out.flush();
  }

  private static String seconds(long nanos) {
    return String.format(Locale.ROOT, "%.3f s", nanos / 1e9);
  }

  private record Part(String member, CallId call) {}
}
