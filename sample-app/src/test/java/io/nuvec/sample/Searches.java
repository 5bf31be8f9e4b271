package io.nuvec.sample;

import static java.util.Comparator.comparingInt;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** A query for each held-out digit, and its answer by a plain search of the whole file. */
final class Searches {
  private static final List<int[]> ROWS = readRows();

  static final List<Search> ALL =
      IntStream.range(0, ROWS.size()).filter(Searches::isHeldOut).mapToObj(Searches::of).toList();

  private Searches() {}

  record Found(int row, int distance) {}

  record Search(String json, int label, List<Found> nearest) {
    void check(App.Answer answer) {
      assertThat(answer.status()).as("%s", answer.body()).isEqualTo(200);
      check(answer.body());
    }

    void check(JsonNode neighbours) {
      assertThat(neighbours.valueStream())
          .map(found -> new Found(found.at("/digit/row").asInt(), found.get("distance").asInt()))
          .isEqualTo(nearest);
    }
  }

  private static Search of(int queryRow) {
    int[] query = ROWS.get(queryRow);
    List<Found> nearest =
        IntStream.range(0, ROWS.size())
            .filter(row -> !isHeldOut(row))
            .mapToObj(row -> new Found(row, distance(query, ROWS.get(row))))
            .sorted(comparingInt(Found::distance))
            .limit(5)
            .toList();
    String json = "{\"pixels\":" + Arrays.toString(Arrays.copyOf(query, 64)) + "}";
    return new Search(json, query[64], nearest);
  }

  private static boolean isHeldOut(int row) {
    return row % 5 == 4;
  }

  private static int distance(int[] a, int[] b) {
    return IntStream.range(0, 64).map(i -> (a[i] - b[i]) * (a[i] - b[i])).sum();
  }

  private static List<int[]> readRows() {
    try {
      return Files.readAllLines(Path.of("src/main/resources/digits.csv")).stream()
          .map(line -> Arrays.stream(line.split(",")).mapToInt(Integer::parseInt).toArray())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
