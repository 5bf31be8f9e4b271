package io.nuvec.sample;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.stereotype.Component;

/** The handwritten digits, of which every fifth is held out of training. */
@Component
class Digits {
  static final int PIXELS = 64;
  static final int MAX_INK = 16;

  record Digit(int row, int label, List<Integer> pixels) {}

  private final List<Digit> training = new ArrayList<>();
  private final List<Digit> heldOut = new ArrayList<>();

  Digits() throws IOException {
    List<String> lines =
        new ClassPathResource("digits.csv").getContentAsString(US_ASCII).lines().toList();
    for (int row = 0; row < lines.size(); row++) {
      List<Integer> fields =
          Arrays.stream(lines.get(row).split(",")).map(Integer::valueOf).toList();
      Digit digit = new Digit(row, fields.get(PIXELS), List.copyOf(fields.subList(0, PIXELS)));
      (row % 5 == 4 ? heldOut : training).add(digit);
    }
  }

  List<Digit> training() {
    return training;
  }

  List<Digit> heldOut() {
    return heldOut;
  }

  /** Every so many of the training digits: they are dealt out like cards. */
  List<Digit> part(int index, int parts) {
    return IntStream.iterate(index, i -> i < training.size(), i -> i + parts)
        .mapToObj(training::get)
        .toList();
  }
}
