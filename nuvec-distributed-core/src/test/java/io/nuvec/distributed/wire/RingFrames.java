package io.nuvec.distributed.wire;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.function.Consumer;

/** The frames of a ring, as docs/internals/wire-format.md gives them. */
final class RingFrames {
  // The kinds of envelope.
  private static final int JOIN = 0;
  private static final int OPEN = 1;
  private static final int GIVE_UP = 3;
  private static final int NOTICE = 4;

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
      case 2 -> {
        for (long texts = 3 * frame.fixed(1); texts > 0; texts--) {
          frame.prose();
        }
      }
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
      case 32 -> readEnvelope(frame);
      default -> {} // Nothing in the others varies.
    }
  }

  private static void readEnvelope(Fields frame) {
    frame.fixed(2);
    frame.fixed(2);
    frame.fixed(2);
    int kind = (int) frame.fixed(1);
    frame.random("subject");
    if (kind == NOTICE || kind == GIVE_UP) {
      frame.varying("length", 2); // It may count a text.
    } else {
      frame.fixed(2);
    }
    switch (kind) {
      case JOIN -> frame.random("ticket");
      case OPEN -> {
        frame.random("ticket");
        frame.random("session");
      }
      case GIVE_UP -> {
        frame.fixed(2);
        frame.prose();
      }
      case NOTICE -> readMessage(frame);
      default -> {}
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
    private boolean saidYes;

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
      saidYes = frame.fixed(1) == 1;
      if (saidYes && isOffer) {
        Path path = Path.of("/dev/shm/nuvec-" + HexFormat.of().toHexDigits(frame.random("file")));
        frame.random("proof");
        try (FileChannel file = FileChannel.open(path)) {
          shared.accept(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()));
        }
      }
    }

    @Override
    public Tap.Next next() {
      return framesLeft > 0 ? Tap.Next.FRAME : saidYes ? Tap.Next.WAKE_UPS : Tap.Next.DATA;
    }
  }
}
