package io.nuvec.distributed.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.internal.util.Threads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import org.jspecify.annotations.Nullable;

/**
 * Copies a rank's output line by line, so that ranks never mix within one. A line with a carriage
 * return in it, such as a progress bar, is passed on as it comes. Bytes stay as they are.
 */
final class OutputRelay {
  private static final int LONGEST_LINE = 1 << 20;
  private static final int QUIET_MILLIS = 500;

  // One lock for both streams, which usually end on the same terminal or in the same file. It
  // guards the state of every relay's line, since one relay may end another's.
  private static final Object WRITING = new Object();

  /** The relay whose progress bar is the last thing written, if one is. */
  private static @Nullable OutputRelay drawing;

  private final InputStream from;
  private final PrintStream to;
  private final byte[] prefix;
  private final Runnable onWriteFailure;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final ByteArrayOutputStream ready = new ByteArrayOutputStream();
  private final Thread thread = Threads.create("launch-output", this::copy);
  private int previous = '\n';
  private boolean isRedrawn;
  private boolean wasEndedByAnother;

  /** When the read in progress began, or 0 outside one. */
  private volatile long readingSince;

  private OutputRelay(InputStream from, PrintStream to, String prefix, Runnable onWriteFailure) {
    this.onWriteFailure = onWriteFailure;
    this.from = from;
    this.to = to;
    this.prefix = prefix.getBytes(UTF_8);
  }

  /**
   * @param onWriteFailure runs whenever output is lost, as when the reader of a pipe has gone
   */
  static OutputRelay start(
      InputStream from, PrintStream to, String prefix, Runnable onWriteFailure) {
    OutputRelay relay = new OutputRelay(from, to, prefix, onWriteFailure);

    relay.thread.start();
    return relay;
  }

  /** Waits for a slow reader of our output, but not for a daemon that still holds the pipe. */
  void awaitEnd() {
    try {
      long before;
      do {
        before = readingSince;
        thread.join(QUIET_MILLIS);
      } while (thread.isAlive() && (before == 0 || before != readingSince));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void copy() {
    byte[] chunk = new byte[8192];
    for (int count = read(chunk); count >= 0; count = read(chunk)) {
      synchronized (WRITING) {
        for (int i = 0; i < count; i++) {
          take(chunk[i]);
        }
        writeWhatIsReady();
      }
    }
    synchronized (WRITING) {
      if (previous != '\n') {
        take('\n');
        writeWhatIsReady();
      }
    }
  }

  private int read(byte[] chunk) {
    readingSince = System.nanoTime() | 1;
    try {
      return from.read(chunk);
    } catch (IOException closed) {
      return -1;
    } finally {
      readingSince = 0;
    }
  }

  private void take(int next) {
    boolean alreadyEnded = wasEndedByAnother && next == '\n';
    wasEndedByAnother = false;
    if (alreadyEnded) {
      return;
    }
    if (previous == '\n' || (previous == '\r' && next != '\r' && next != '\n')) {
      line.writeBytes(prefix);
    }
    line.write(next);
    previous = next;
    isRedrawn = next == '\r' || (isRedrawn && next != '\n');
    if (next == '\n') {
      releaseLine();
    } else if (line.size() >= prefix.length + LONGEST_LINE) {
      take('\n');
    }
  }

  private void releaseLine() {
    ready.writeBytes(line.toByteArray());
    line.reset();
  }

  /** Lines that a rank wrote together stay together. */
  private void writeWhatIsReady() {
    if (isRedrawn) {
      releaseLine();
    }
    if (ready.size() == 0) {
      return;
    }
    if (drawing != null && drawing != this) {
      drawing.endProgressBar();
    }
    drawing = isRedrawn ? this : null;
    to.write(ready.toByteArray(), 0, ready.size());
    ready.reset();
    // This also flushes.
    if (to.checkError()) {
      onWriteFailure.run();
    }
  }

  private void endProgressBar() {
    to.write('\n');
    to.flush();
    previous = '\n';
    isRedrawn = false;
    wasEndedByAnother = true;
  }
}
