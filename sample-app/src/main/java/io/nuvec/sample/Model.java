package io.nuvec.sample;

import static io.nuvec.sample.Digits.MAX_INK;
import static io.nuvec.sample.Digits.PIXELS;

import io.nuvec.sample.Digits.Digit;
import java.util.Arrays;
import java.util.List;

/**
 * Softmax regression after some steps of training. It never changes, so requests can use one while
 * the next is computed, and a failed step leaves nothing half done.
 *
 * @param weights ten for each pixel, then the ten biases
 * @param losses the mean training loss before each step so far
 */
@SuppressWarnings("ArrayRecordComponent")
record Model(float[] weights, float[] losses) {
  static final int CLASSES = 10;
  static final int WEIGHTS = (PIXELS + 1) * CLASSES;

  /** Where {@link #gradientAndLoss} puts the loss, so that one call can sum both. */
  static final int LOSS = WEIGHTS;

  private static final float RATE = 1.0f;

  static Model blank(int step) {
    return new Model(new float[WEIGHTS], new float[step]);
  }

  Model copy() {
    return new Model(weights.clone(), losses.clone());
  }

  int step() {
    return losses.length;
  }

  double[] probabilities(List<Integer> pixels) {
    double[] scores = new double[CLASSES];
    for (int i = 0; i <= PIXELS; i++) {
      float input = input(pixels, i);
      for (int c = 0; c < CLASSES; c++) {
        scores[c] += input * weights[i * CLASSES + c];
      }
    }
    double highest = Arrays.stream(scores).max().orElseThrow();
    Arrays.setAll(scores, c -> Math.exp(scores[c] - highest));
    double total = Arrays.stream(scores).sum();
    Arrays.setAll(scores, c -> scores[c] / total);
    return scores;
  }

  int classify(List<Integer> pixels) {
    double[] probabilities = probabilities(pixels);
    int best = 0;
    for (int c = 1; c < CLASSES; c++) {
      best = probabilities[c] > probabilities[best] ? c : best;
    }
    return best;
  }

  /** The sums over these digits of the loss's gradient and, last, of the loss. */
  float[] gradientAndLoss(List<Digit> digits) {
    float[] sums = new float[WEIGHTS + 1];
    for (Digit digit : digits) {
      double[] errors = probabilities(digit.pixels());
      sums[LOSS] -= (float) Math.log(errors[digit.label()]);
      errors[digit.label()] -= 1;
      for (int i = 0; i <= PIXELS; i++) {
        float input = input(digit.pixels(), i);
        for (int c = 0; c < CLASSES; c++) {
          sums[i * CLASSES + c] += input * (float) errors[c];
        }
      }
    }
    return sums;
  }

  /** The model one step on, given {@link #gradientAndLoss} of all {@code count} digits. */
  Model next(float[] sums, int count) {
    Model next = new Model(weights.clone(), Arrays.copyOf(losses, step() + 1));
    for (int i = 0; i < WEIGHTS; i++) {
      next.weights[i] -= RATE * sums[i] / count;
    }
    next.losses[step()] = sums[LOSS] / count;
    return next;
  }

  private static float input(List<Integer> pixels, int index) {
    return index == PIXELS ? 1 : pixels.get(index) / (float) MAX_INK;
  }
}
