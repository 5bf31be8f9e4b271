package io.nuvec.distributed.state;

import java.util.Arrays;

/**
 * Shuffles each epoch with a Feistel network, which gives the sample at any place directly. So
 * there is no table to build or to keep, and nothing depends on the JDK's generators.
 */
final class Sampler {
  private static final int ROUNDS = 8;

  /** Narrower halves would shuffle a few samples unevenly. */
  private static final int LEAST_HALF_BITS = 4;

  private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

  private Sampler() {}

  static int[] share(long seed, long step, int samples, int batch, int rank, int size) {
    if (samples < 1 || batch < 1) {
      throw new IllegalArgumentException(
          "samples is %d and batch is %d. Give 1 or more for both.".formatted(samples, batch));
    }
    long stepsPerEpoch = ((long) samples + batch - 1) / batch;
    long key = mix(mix(seed) + step / stepsPerEpoch);
    long first = step % stepsPerEpoch * batch;
    long length = Math.min(batch, samples - first);
    long from = first + length * rank / size;
    long to = first + length * (rank + 1) / size;
    int[] share = new int[(int) (to - from)];
    Arrays.setAll(share, i -> sampleAt(from + i, samples, key));
    return share;
  }

  /** The network permutes a power of four. Repeating it until in range permutes the samples. */
  private static int sampleAt(long place, int samples, long key) {
    int bits = Integer.SIZE - Integer.numberOfLeadingZeros(samples - 1);
    int half = Math.max(LEAST_HALF_BITS, (bits + 1) / 2);
    long mask = (1L << half) - 1;
    long value = place;
    do {
      for (long round = 0; round < ROUNDS; round++) {
        long right = value & mask;
        long noise = mix(key + GOLDEN_RATIO * (right * ROUNDS + round));
        value = (right << half) | (((value >>> half) ^ noise) & mask);
      }
    } while (value >= samples);
    return (int) value;
  }

  /** One output of SplitMix64. */
  private static long mix(long state) {
    long z = state + GOLDEN_RATIO;
    z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }
}
