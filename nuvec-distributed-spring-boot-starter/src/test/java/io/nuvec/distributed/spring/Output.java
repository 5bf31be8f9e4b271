package io.nuvec.distributed.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.concurrent.Callable;

/** Captures the log as a user would see it. Boot's own extension for this needs JUnit 6. */
final class Output {
  private Output() {}

  static String of(Callable<?> work) throws Exception {
    PrintStream original = System.out;
    ByteArrayOutputStream captured = new ByteArrayOutputStream();
    System.setOut(new PrintStream(captured, true, UTF_8));
    try {
      work.call();
    } finally {
      System.setOut(original);
    }
    return captured.toString(UTF_8);
  }
}
