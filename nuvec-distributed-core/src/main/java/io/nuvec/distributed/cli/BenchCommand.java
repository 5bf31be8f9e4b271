package io.nuvec.distributed.cli;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.lifecycle.RegistryAccess;
import io.nuvec.distributed.registry.GroupRegistry;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "bench",
    showDefaultValues = true,
    sortOptions = false,
    description = {
      "Times collectives and checks every result.",
      "Run it as each rank, with the same options. Rank 0 prints. The exit status is 1 if any"
          + " element was wrong."
    })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class BenchCommand implements Callable<Integer> {
  private static final long MAX_HEAP_BYTES = (1L << 31) - 16;
  private static final double MAX_SECONDS = 3600;

  @Spec private CommandSpec command;

  @Option(
      names = "--operations",
      split = ",",
      paramLabel = "NAME",
      defaultValue = "all-reduce",
      description = "Of ${COMPLETION-CANDIDATES}. Reductions are sums.")
  private List<BenchOperation> operations;

  @Option(
      names = "--types",
      split = ",",
      paramLabel = "TYPE",
      defaultValue = "float32",
      description = "Of ${COMPLETION-CANDIDATES}.")
  private List<DType> types;

  @Option(
      names = "--sizes",
      split = ",",
      paramLabel = "BYTES",
      converter = Size.class,
      defaultValue = "8,1K,64K,1M,16M,128M",
      description =
          "Of a call's larger buffer, rounded to whole elements. For fused and unfused, of each"
              + " buffer, and 4K unless given.")
  private List<Long> sizes;

  @Option(
      names = "--buffers",
      paramLabel = "N",
      defaultValue = "1000",
      description = "The buffers of one fused or unfused call.")
  private int buffers;

  @Option(names = "--heap", description = "Use arrays, not direct memory.")
  private boolean heap;

  @Option(
      names = "--time",
      paramLabel = "SECONDS",
      defaultValue = "0.3",
      description = "How long to measure each row.")
  private double seconds;

  @Option(
      names = "--samples",
      paramLabel = "N",
      defaultValue = "5",
      description = "The fewest samples of a row.")
  private int samples;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      defaultValue = "0.1",
      description = "Warm each row up until the JIT compiler has been idle this long.")
  private double warmUpSeconds;

  @Option(
      names = "--batch",
      paramLabel = "N",
      defaultValue = "32",
      description =
          "The most calls timed as one sample, up to 64K in all. With 1, p99 is that of single"
              + " calls.")
  private int batch;

  @Option(names = "--statistics", description = "Count and time calls, as metrics do.")
  private boolean statistics;

  @Option(names = "--json", description = "Print one line of JSON, not a table.")
  private boolean json;

  @Override
  public Integer call() {
    List<BenchWorkload.Spec> rows = checkedRows();
    try (GroupRegistry registry = new GroupRegistry(GroupConfig.fromEnvironment())) {
      if (statistics) {
        RegistryAccess.cacheOf(registry).statistics().enable();
      }
      return run(registry.init(), rows);
    } catch (OutOfMemoryError e) {
      command.commandLine().getErr().println("bench: " + e.getMessage() + " Try smaller --sizes.");
      return 1;
    }
  }

  private int run(Group group, List<BenchWorkload.Spec> rows) {
    if (group.size() == 1 && operations.contains(BenchOperation.SEND_RECV)) {
      throw refusal("send-recv needs 2 ranks or more. Start bench with: launch -n 2 -- ...");
    }
    PrintWriter out =
        group.rank() == 0 ? command.commandLine().getOut() : new PrintWriter(Writer.nullWriter());
    BenchReport report = new BenchReport(out, json, group, heap);
    BenchTimer timer = new BenchTimer(group, warmUpSeconds, seconds, samples);
    report.start(timer.firstCalls(rows.get(0)));
    for (BenchWorkload.Spec row : rows) {
      report.add(timer.measure(row));
    }
    report.finish();
    if (timer.wrongHere() == 0) {
      return 0;
    }
    command
        .commandLine()
        .getErr()
        .printf("bench: rank %d saw %d wrong elements%n", group.rank(), timer.wrongHere());
    return 1;
  }

  private List<BenchWorkload.Spec> checkedRows() {
    requireRange("--buffers", buffers, 1, 1_000_000);
    requireRange("--samples", samples, 1, 100_000_000);
    requireRange("--batch", batch, 1, 10_000);
    requireRange("--time", seconds, 0, MAX_SECONDS);
    requireRange("--warm-up", warmUpSeconds, 0, MAX_SECONDS);
    if (heap && sizes.stream().anyMatch(size -> size > MAX_HEAP_BYTES)) {
      throw refusal("--heap takes sizes under 2G. Leave it out to use direct memory.");
    }
    boolean sizesGiven = command.commandLine().getParseResult().hasMatchedOption("--sizes");
    List<BenchWorkload.Spec> rows = new ArrayList<>();
    if (operations.contains(BenchOperation.WEIGHTED)
        && !types.stream().allMatch(DType::isFloatingPoint)) {
      throw refusal("the operation weighted needs floating-point --types");
    }
    for (BenchOperation operation : operations) {
      for (DType type : types) {
        for (long size : operation.takesList() && !sizesGiven ? List.of(4096L) : sizes) {
          rows.add(new BenchWorkload.Spec(operation, type, size, heap, buffers, batch));
        }
      }
    }
    if (rows.isEmpty()) {
      throw refusal("--operations, --types and --sizes each need a value");
    }
    return rows;
  }

  private void requireRange(String option, Number value, double least, double most) {
    if (!(value.doubleValue() >= least && value.doubleValue() <= most)) {
      throw refusal("%s is %s, but must be %.0f to %.0f".formatted(option, value, least, most));
    }
  }

  private ParameterException refusal(String message) {
    return new ParameterException(command.commandLine(), message);
  }

  static final class Size implements ITypeConverter<Long> {
    private static final Pattern FORMAT = Pattern.compile("([1-9]\\d{0,12})(?:([KMG])(?:I?B)?|B)?");
    private static final long MOST = 1L << 40;

    @Override
    public Long convert(String text) {
      Matcher size = FORMAT.matcher(text.toUpperCase(Locale.ROOT));
      if (size.matches()) {
        int shift = size.group(2) == null ? 0 : 10 * (1 + "KMG".indexOf(size.group(2)));
        long count = Long.parseLong(size.group(1));
        if (count <= MOST >> shift) {
          return count << shift;
        }
      }
      throw new TypeConversionException(
          "'" + text + "' is no size from 1 to 1024G. Write it as 8, 64K, 16M or 1G.");
    }
  }
}
