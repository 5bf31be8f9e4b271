import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** Fills and checks buffers with the values of patterns.py, as words of four bytes. */
final class Patterns {
  static final int PERIOD = 4093;

  private final FloatBuffer all;

  Patterns(String folder) throws IOException {
    byte[] bytes = Files.readAllBytes(Path.of(folder, "patterns"));
    all = direct(bytes.length).put(0, bytes).asFloatBuffer();
  }

  static ByteBuffer direct(int bytes) {
    ByteBuffer aligned = ByteBuffer.allocateDirect(bytes + 128).alignedSlice(64);
    return aligned.slice(0, bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  void fill(FloatBuffer values, int pattern, int shift) {
    int words = values.clear().capacity();
    all.clear();
    for (int at = 0; at < words; at += PERIOD) {
      values.put(at, all, 2 * PERIOD * pattern + shift, Math.min(PERIOD, words - at));
    }
  }

  void check(FloatBuffer values, int from, int words, int pattern, int shift) {
    int start = 2 * PERIOD * pattern + shift;
    for (int at = 0; at < words; at += PERIOD) {
      int run = Math.min(PERIOD, words - at);
      values.limit(from + at + run).position(from + at);
      if (values.mismatch(all.limit(start + run).position(start)) >= 0) {
        throw new AssertionError("a wrong result in the words from " + (from + at));
      }
    }
  }
}
