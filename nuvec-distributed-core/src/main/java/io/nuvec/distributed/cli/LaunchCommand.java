package io.nuvec.distributed.cli;

import static java.util.stream.Collectors.joining;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Limits;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.net.FreePorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "launch",
    description = "Starts ranks on this machine, in a ring on free loopback ports.",
    showEndOfOptionsDelimiterInUsageHelp = true,
    sortOptions = false,
    sortSynopsis = false)
final class LaunchCommand implements Callable<Integer> {
  private static final int COMMAND_NOT_FOUND = 127;
  private static final int LONGEST_GRACE = 86_400;

  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Spec
  private CommandSpec spec;

  @Option(
      names = {"-n", "--ranks"},
      required = true,
      paramLabel = "N",
      description = "The number of ranks.")
  private int ranks;

  @Option(
      names = "--connections",
      paramLabel = "C",
      description = "Connections to each neighbour (default: ${DEFAULT-VALUE}).")
  private int connections = 1;

  @Option(names = "--keep-going", description = "Leave the other ranks running when one fails.")
  private boolean keepGoing;

  @Option(
      names = "--grace",
      paramLabel = "SECONDS",
      description = "Time to stop before a rank is killed (default: ${DEFAULT-VALUE}).")
  private int graceSeconds = 10;

  @Option(names = "--no-prefix", description = "Do not put the rank before each line of output.")
  private boolean noPrefix;

  @Option(
      names = "--unbuffered",
      description =
          "Let ranks write straight to the output, so that text shows before its line ends.")
  private boolean unbuffered;

  @Option(names = "--no-vector", description = "Do not add the Vector module to a java command.")
  private boolean noVector;

  @Parameters(arity = "1..*", paramLabel = "COMMAND", description = "What each rank runs.")
  private List<String> command = List.of();

  @Override
  public Integer call() throws IOException, InterruptedException {
    checkRange("-n", ranks, 1, Limits.RANKS);
    checkRange("--connections", connections, 1, Limits.ADDRESSES_PER_RANK);
    checkRange("--grace", graceSeconds, 0, LONGEST_GRACE);
    Optional<Path> program = ProcessTree.find(command.get(0));
    if (program.isEmpty()) {
      Job.say(
          "cannot run '%s'. Give an executable file, or a name on PATH.".formatted(command.get(0)));
      return COMMAND_NOT_FOUND;
    }
    if (!noVector) {
      command = VectorFlag.addedTo(command, program.get());
    }
    Path hostfile = Files.createTempFile("nuvec-hosts-", ".json");
    try (Job job = new Job(Duration.ofSeconds(graceSeconds), keepGoing)) {
      Files.writeString(hostfile, hostfileText());
      for (int rank = 0; rank < ranks; rank++) {
        job.start(processOf(rank, hostfile), noPrefix ? "" : "[" + rank + "] ");
      }
      if (keepGoing) {
        Job.say("to start a rank again by hand, set MLX_RANK and MLX_HOSTFILE=" + hostfile);
      }
      return job.await();
    } finally {
      Files.deleteIfExists(hostfile);
    }
  }

  private ProcessBuilder processOf(int rank, Path hostfile) {
    ProcessBuilder process = new ProcessBuilder(command);
    Map<String, String> environment = process.environment();
    // Inherited, these would override MLX's variables and give every process the same rank.
    for (Setting setting :
        List.of(
            Setting.RANK,
            Setting.SIZE,
            Setting.RING_HOSTS,
            Setting.RING_HOSTFILE,
            Setting.RING_COORDINATOR)) {
      environment.remove(setting.variable());
    }
    environment.put("MLX_RANK", Integer.toString(rank));
    environment.put("MLX_HOSTFILE", hostfile.toString());
    if (unbuffered) {
      process.redirectOutput(ProcessBuilder.Redirect.INHERIT);
      process.redirectError(ProcessBuilder.Redirect.INHERIT);
    }
    return rank == 0 ? process.redirectInput(ProcessBuilder.Redirect.INHERIT) : process;
  }

  /** For one rank MLX expects a newline alone. */
  private String hostfileText() {
    return ranks == 1
        ? "\n"
        : FreePorts.ring(ranks, connections).stream()
            .map(LaunchCommand::jsonOf)
            .collect(joining(",\n ", "[", "]\n"));
  }

  private static String jsonOf(List<HostPort> addresses) {
    return addresses.stream().map(HostPort::toString).collect(joining("\", \"", "[\"", "\"]"));
  }

  private void checkRange(String option, int value, int least, int most) {
    if (value < least || value > most) {
      throw new ParameterException(
          spec.commandLine(),
          "%s is %s. Give a number from %s to %s.".formatted(option, value, least, most));
    }
  }
}
