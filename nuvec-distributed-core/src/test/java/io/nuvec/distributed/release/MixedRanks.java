package io.nuvec.distributed.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Release;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * Processes of {@link RankProgram}, released and current, that take the places of one group after
 * another. They are kept between groups, since starting one takes longer than a test.
 */
final class MixedRanks implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofSeconds(Long.getLong("nuvec.test.limit", 90));

  /** By kind and number, such as {@code R0}. */
  private final Map<String, Child> processes = new HashMap<>();

  private final List<String> names = new ArrayList<>();
  private IntFunction<String> settings;

  /**
   * Configures a group.
   *
   * @param kinds a letter for each rank: R for released, and C for current
   */
  void arrange(String kinds, IntFunction<String> settingsOfRank) throws Exception {
    settings = settingsOfRank;
    names.clear();
    for (int rank = 0; rank < kinds.length(); rank++) {
      String kind = kinds.substring(rank, rank + 1);
      names.add(kind + names.stream().filter(name -> name.startsWith(kind)).count());
    }
    assertThat(askAll(this::configuration)).containsOnly("ok");
    List<String> versions = askAll("version");
    for (int rank = 0; rank < names.size(); rank++) {
      assertThat(versions.get(rank).equals(Release.VERSION))
          .as("rank %d of %s runs the release", rank, kinds)
          .isEqualTo(kinds.charAt(rank) == 'R');
    }
  }

  List<String> askAll(String command) throws Exception {
    return askAll(rank -> command);
  }

  /** The answers of the ranks for which the command is not null, in order. */
  List<String> askAll(IntFunction<String> commands) throws Exception {
    List<Child> asked = new ArrayList<>();
    for (int rank = 0; rank < names.size(); rank++) {
      String command = commands.apply(rank);
      if (command != null) {
        asked.add(tell(rank, command));
      }
    }
    List<String> answers = new ArrayList<>();
    for (Child process : asked) {
      answers.add(answerOf(process));
    }
    return answers;
  }

  /** Kills the rank's process, and configures a new one of the same kind in its place. */
  void killAndRestart(int rank) throws Exception {
    processes.remove(names.get(rank)).close();
    assertThat(answerOf(tell(rank, configuration(rank)))).isEqualTo("ok");
  }

  @Override
  public void close() {
    processes.values().forEach(Child::close);
    processes.clear();
  }

  private String configuration(int rank) {
    return "configure rank=" + rank + " " + settings.apply(rank);
  }

  private Child tell(int rank, String command) throws IOException {
    Child process = processes.computeIfAbsent(names.get(rank), MixedRanks::start);
    process.writeLine(command);
    return process;
  }

  private static Child start(String name) {
    return Child.start(
        name.startsWith("R") ? Release.java(RankProgram.class) : Child.java(RankProgram.class),
        Map.of());
  }

  private static String answerOf(Child process) throws InterruptedException {
    return process.awaitLine(RankProgram.ANSWER, LIMIT).split(RankProgram.ANSWER, 2)[1];
  }
}
