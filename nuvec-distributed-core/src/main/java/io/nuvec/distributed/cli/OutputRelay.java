package io.nuvec.distributed.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;

/**
 * Copies a rank's output line by line, so that ranks never mix within one. Bytes stay as they are.
 */
final class OutputRelay {
  private static final int LONGEST_LINE = 1 << 20;
  private static final int QUIET_MILLIS = 500;

  // One lock for both streams, which usually end on the same terminal or in the same file.
  private static final Object WRITING = new Object();

  private final InputStream from;
  private final PrintStream to;
  private final byte[] prefix;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final ByteArrayOutputStream wholeLines = new ByteArrayOutputStream();
  private final Thread thread = new Thread(this::copy, "launch-output");

  /** When the read in progress began, or 0 outside one. */
  private volatile long readingSince;

  private OutputRelay(InputStream from, PrintStream to, String prefix) {
    this.from = from;
    this.to = to;
    this.prefix = prefix.getBytes(UTF_8);
  }

  static OutputRelay start(InputStream from, PrintStream to, String prefix) {
    OutputRelay relay = new OutputRelay(from, to, prefix);
    relay.thread.setDaemon(true);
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
      for (int i = 0; i < count; i++) {
        if (chunk[i] == '\n') {
          endLine();
          continue;
        }
        line.write(chunk[i]);
        if (line.size() == LONGEST_LINE) {
          endLine();
        }
      }
      writeWholeLines();
    }
    if (line.size() > 0) {
      endLine();
      writeWholeLines();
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

  private void endLine() {
    wholeLines.writeBytes(prefix);
    wholeLines.writeBytes(line.toByteArray());
    wholeLines.write('\n');
    line.reset();
  }

  /** Lines that a rank wrote together stay together. */
  private void writeWholeLines() {
    synchronized (WRITING) {
      to.write(wholeLines.toByteArray(), 0, wholeLines.size());
      to.flush();
    }
    wholeLines.reset();
  }
}
