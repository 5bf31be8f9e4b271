package io.nuvec.distributed.release;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.function.Consumer;

/** The frames of a ring in wire version 1, as docs/internals/wire-format.md gives them. */
final class RingFrames {
  private RingFrames() {}

  /** {@code shared} is given each shared file, which is mapped before the ranks can unlink it. */
  static Tap.Reader readerOf(Flow flow, int size, Consumer<ByteBuffer> shared) {
    return flow.role == Flow.DATA ? new LinkChoice(flow, size, shared) : RingFrames::readMessage;
  }

  private static void readMessage(Fields frame) {
    int code = (int) frame.fixed(1);
    switch (code) {
      case 0, 1 -> {
        frame.random("session");
        frame.fixed(8);
      }
      case 2, 3 -> frame.fixed(1);
      case 4 -> {
        for (long texts = 3 * frame.fixed(1); texts > 0; texts--) {
          frame.prose();
        }
      }
      case 16 -> {}
      case 17 -> {
        frame.fixed(1);
        frame.fixed(2);
        frame.prose();
      }
      case 18 -> {
        frame.fixed(2);
        readTally(frame);
        frame.prose();
        frame.fixed(2);
      }
      case 19 -> {
        frame.fixed(2);
        frame.varying("serial", 8);
        readTally(frame);
        for (long words = 3 * frame.fixed(1); words > 0; words--) {
          frame.fixed(8);
        }
      }
      default -> throw new AssertionError("version 1 has no message " + code + " here");
    }
  }

  private static void readTally(Fields frame) {
    frame.fixed(8);
    for (long entries = frame.fixed(2); entries > 0; entries--) {
      frame.fixed(2);
      frame.fixed(8);
      frame.fixed(8);
    }
  }

  /**
   * On a pair's first data connection, the lower rank offers and confirms, and the higher answers.
   */
  private static final class LinkChoice implements Tap.Reader {
    private final Consumer<ByteBuffer> shared;
    private int framesLeft;

    LinkChoice(Flow flow, int size, Consumer<ByteBuffer> shared) {
      this.shared = shared;
      boolean lower = flow.from < flow.to;
      // Two ranks dial each other, and the lower one's connection comes first.
      boolean first = flow.index == 0 && (size > 2 || lower == flow.byDialler);
      framesLeft = !first ? 0 : lower ? 2 : 1;
    }

    @Override
    public void read(Fields frame) throws IOException {
      boolean isOffer = framesLeft-- == 2;
      if (frame.fixed(1) == 1 && isOffer) {
        Path path = Path.of("/dev/shm/nuvec-" + HexFormat.of().toHexDigits(frame.random("file")));
        frame.random("proof");
        try (FileChannel file = FileChannel.open(path)) {
          shared.accept(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()));
        }
      }
    }

    @Override
    public boolean isDone() {
      return framesLeft == 0;
    }
  }
}
