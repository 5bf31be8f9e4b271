package io.nuvec.distributed.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.cli.Track.CallId;
import io.nuvec.distributed.cli.Track.Span;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TimelineTest {
  private static final long MS = 1_000_000;

  private final StringWriter output = new StringWriter();
  @TempDir private Path folder;

  @Test
  void theRecordingsOfThreeProcessesShowTheLateOne() throws Exception {
    List<String> rank = Child.java(LateRank.class);
    rank.add(1, "-XX:StartFlightRecording:filename=" + folder);
    List<String> launch = Child.java(Main.class, "launch", "-n", "3", "--");
    launch.addAll(rank);
    run(launch);
    Files.createFile(folder.resolve("of-a-killed-rank.jfr"));
    Path trace = folder.resolve("trace.json");

    assertThat(timeline(folder, "-o", trace)).as(output::toString).isZero();

    List<String[]> rows =
        output.toString().lines().skip(1).limit(3).map(row -> row.split(" +")).toList();
    assertThat(rows).map(row -> row[1] + ": " + row[2]).containsExactly("0: 21", "1: 21", "2: 21");
    assertThat(Integer.parseInt(rows.get(1)[5])).isGreaterThan(15);
    assertThat(Double.parseDouble(rows.get(1)[6])).isGreaterThan(0.5);
    assertThat(Files.readString(trace))
        .startsWith("{\"traceEvents\":[")
        .contains("{\"name\":\"all others wait\",\"ph\":\"X\",\"pid\":2,")
        .contains("allReduce", "generation 1 formed", "generation 1 down", "\"bytes\":400");

    try (Stream<Path> files = Files.list(folder)) {
      Path one = files.filter(file -> file.toString().contains("hotspot")).findAny().orElseThrow();
      Files.copy(one, folder.resolve("a-dump.jfr"));
    }
    assertThat(timeline(folder, "-o", trace)).isOne();
    assertThat(output.toString()).contains("a-dump.jfr and ", "hold the same calls of rank ");
  }

  @Test
  void withoutARecordingNoEventClassIsLoaded() throws Exception {
    List<String> alone = Child.java(LateRank.class);
    alone.add(1, "-Xlog:class+load");
    assertThat(run(alone))
        .contains("group.FlightEvents")
        .doesNotContain("jdk.jfr.Event ", "jdk.jfr.internal");

    alone.set(1, "--limit-modules=java.base,java.logging,java.management");
    run(alone);
  }

  @Test
  void tracksAreLinedUpByTheirCallsThoughTheClocksDifferAndDrift() {
    long hour = Duration.ofHours(1).toNanos();
    List<Track> tracks =
        List.of(
            track("a", 1, 0, 3000, 0, time -> time),
            track("newcomer", 2, 3000, 4000, 20, time -> time + 5 * hour),
            new Track(
                "b",
                Stream.of(1, 2)
                    .map(
                        group ->
                            track(
                                "b",
                                group,
                                (group - 1) * 3000L,
                                2000 + group * 1000L,
                                0,
                                time -> time - hour + time / 10_000))
                    .flatMap(part -> part.calls().stream())
                    .toList(),
                List.of()));

    List<Track> aligned = Alignment.of(tracks);

    assertThat(aligned).map(Track::member).containsExactly("a", "b", "newcomer");
    Map<CallId, Long> endsOfB =
        aligned.get(1).calls().stream().collect(Collectors.toMap(Span::id, Span::end));
    for (Track track : aligned) {
      assertThat(track.calls())
          .allSatisfy(
              call -> assertThat(call.end()).isCloseTo(endsOfB.get(call.id()), within(MS / 2)));
    }
    assertThat(LateArrival.among(aligned))
        .hasSize(1000)
        .allSatisfy(late -> assertThat(late.track()).isEqualTo(2))
        .allSatisfy(late -> assertThat(late.nanos()).isCloseTo(20 * MS, within(MS / 2)));
  }

  @Test
  void aRankThatEndsItsGathersEarlyIsNotTakenForAnotherClock() {
    Span barrier = new Span(new CallId(1, 1), 3, "barrier", 0, false, 0, MS);
    List<Span> root = new ArrayList<>(List.of(barrier));
    List<Span> early = new ArrayList<>(root);
    for (long number = 2; number < 10; number++) {
      long start = number * 50 * MS;
      root.add(new Span(new CallId(1, number), 3, "gather", 4, false, start, start + 40 * MS));
      early.add(new Span(new CallId(1, number), 3, "gather", 4, false, start, start + MS));
    }
    List<Track> tracks = List.of(new Track("0", root, List.of()), new Track("1", early, List.of()));

    assertThat(Alignment.of(tracks)).isEqualTo(tracks);
  }

  @Test
  void whatIsNoRecordingIsNamedAndNothingIsReplaced() throws Exception {
    Path trace = Files.writeString(folder.resolve("trace.json"), "of an earlier run");
    Path text = Files.writeString(folder.resolve("rank 0.txt"), "a log, and no recording");

    assertThat(timeline(text, "-o", trace)).isOne();
    assertThat(timeline(folder.resolve("missing.jfr"), "-o", trace)).isOne();
    assertThat(timeline(folder, "-o", trace)).isOne();
    assertThat(timeline("-o", "rank0.jfr", "rank1.jfr")).isOne();

    assertThat(output.toString())
        .contains(
            "rank 0.txt as a flight recording",
            "missing.jfr",
            "has a call",
            "would replace a recording");
    assertThat(trace).hasContent("of an earlier run");
  }

  /** Calls among two that end every 50 ms, and that a punctual rank begins 30 ms before. */
  private static Track track(
      String member, long group, long after, long last, long lateMs, LongUnaryOperator clock) {
    List<Span> calls =
        LongStream.rangeClosed(after + 1, last)
            .mapToObj(
                number -> {
                  long end = clock.applyAsLong(number * 50 * MS);
                  return new Span(
                      new CallId(group, number),
                      2,
                      "barrier",
                      0,
                      false,
                      end - (30 - lateMs) * MS,
                      end);
                })
            .toList();
    return new Track(member, calls, List.of());
  }

  private int timeline(Object... arguments) {
    PrintWriter writer = new PrintWriter(output, true);
    return Main.commandLine()
        .setOut(writer)
        .setErr(writer)
        .execute(
            Stream.concat(Stream.of("timeline"), Stream.of(arguments))
                .map(Object::toString)
                .toArray(String[]::new));
  }

  private static String run(List<String> command) throws InterruptedException {
    try (Child child = Child.start(command, Map.of())) {
      assertThat(child.awaitExit(Duration.ofSeconds(90))).as(child::output).isZero();
      return child.output();
    }
  }

  static final class LateRank {
    public static void main(String[] arguments) throws InterruptedException {
      try (Group group = Distributed.init()) {
        group.barrier();
        for (int step = 0; step < 20; step++) {
          Thread.sleep(group.rank() == 1 ? 50 : 0);
          group.allSum(new float[100]);
        }
      }
    }
  }
}
