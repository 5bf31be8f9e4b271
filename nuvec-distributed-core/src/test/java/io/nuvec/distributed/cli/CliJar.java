package io.nuvec.distributed.cli;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Runs the packaged command-line jar. */
final class CliJar {
  static final Duration LIMIT = Duration.ofSeconds(60);

  private CliJar() {}

  static String path() {
    return System.getProperty("nuvec.cli.jar");
  }

  static List<String> command(String... arguments) {
    if (List.of(arguments).contains("launch")) {
      Prerequisites.requireUnix("launch, which needs /bin/sh and process groups");
    }
    List<String> command = Child.java("-jar", path());
    command.addAll(List.of(arguments));
    return command;
  }

  static Child start(Map<String, String> environment, String... arguments) {
    return Child.start(command(arguments), environment);
  }
}
