package io.nuvec.sample;

import static io.nuvec.sample.Digits.MAX_INK;
import static io.nuvec.sample.Digits.PIXELS;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A client's digit, checked here so that a bad one never reaches the other ranks.
 *
 * @param k how many neighbours a search finds
 */
record Query(List<Integer> pixels, @Nullable Integer k) {
  private static final int DEFAULT_K = 5;
  private static final int MAX_K = 50;

  Query {
    if (pixels == null || pixels.size() != PIXELS) {
      throw new IllegalArgumentException(
          "pixels must hold %d numbers, but holds %d"
              .formatted(PIXELS, pixels == null ? 0 : pixels.size()));
    }
    for (int i = 0; i < PIXELS; i++) {
      Integer ink = pixels.get(i);
      if (ink == null || ink < 0 || ink > MAX_INK) {
        throw new IllegalArgumentException(
            "pixels[%d] must be from 0 to %d, but is %d".formatted(i, MAX_INK, ink));
      }
    }
    if (k != null && (k < 1 || k > MAX_K)) {
      throw new IllegalArgumentException("k must be from 1 to %d, but is %d".formatted(MAX_K, k));
    }
  }

  int limit() {
    return k == null ? DEFAULT_K : k;
  }
}
