package io.nuvec.distributed.cli;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.DistributedException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The entry point of the command-line jar. Run it with {@code --help} for its commands. */
@Command(
    name = "nuvec-distributed",
    description = "Starts, measures and checks groups of ranks.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.Version.class,
    subcommands = {
      LaunchCommand.class,
      BenchCommand.class,
      DoctorCommand.class,
      TimelineCommand.class,
    })
public final class Main {
  private Main() {}

  /** Runs one command and ends the JVM with its exit status. */
  public static void main(String[] arguments) {
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showThreadName", "false");
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showLogName", "false");
    System.exit(commandLine().execute(arguments));
  }

  static CommandLine commandLine() {
    CommandLine main =
        new CommandLine(new Main())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExpandAtFiles(false)
            .setExecutionExceptionHandler(Main::report);
    // What launch starts keeps its own options and @files.
    requireNonNull(main.getSubcommands().get("launch")).setStopAtPositional(true);
    return main;
  }

  /** A failure that explains itself needs no stack trace. */
  private static int report(Exception failure, CommandLine command, ParseResult parsed)
      throws Exception {
    if (!(failure instanceof DistributedException)) {
      throw failure;
    }
    command.getErr().println(command.getCommandName() + ": " + failure.getMessage());
    return 1;
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "nuvec-distributed " + Main.class.getPackage().getImplementationVersion()
      };
    }
  }
}
