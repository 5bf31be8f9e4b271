package io.nuvec.distributed.djl;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** The weights from which processes computed each step, to show where a run went wrong. */
record WeightLog(Path file) {
  void add(long step, float[] weights) {
    String line = step + " " + ProcessHandle.current().pid() + " " + Arrays.toString(weights);
    try {
      Files.writeString(file, line + "\n", CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A line for each entry, with its distance from that step's in the log of one process. */
  String distancesFrom(WeightLog undisturbed) {
    List<Entry> expected = undisturbed.entries();
    return entries().stream()
        .map(
            entry ->
                "step %d in process %s: %.1e"
                    .formatted(
                        entry.step(),
                        entry.process(),
                        Training.distance(entry.weights(), expected.get(entry.step()).weights())))
        .collect(Collectors.joining("\n"));
  }

  private List<Entry> entries() {
    try {
      return Files.readAllLines(file).stream().map(Entry::parse).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Entry(int step, String process, float[] weights) {
    static Entry parse(String line) {
      String[] words = line.replaceAll("[\\[\\],]", "").split(" ", -1);
      float[] weights = new float[words.length - 2];
      for (int i = 0; i < weights.length; i++) {
        weights[i] = Float.parseFloat(words[i + 2]);
      }
      return new Entry(Integer.parseInt(words[0]), words[1], weights);
    }
  }
}
