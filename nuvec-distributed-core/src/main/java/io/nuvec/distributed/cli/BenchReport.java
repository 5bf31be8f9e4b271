package io.nuvec.distributed.cli;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.internal.engine.Kernels;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.core.JsonGenerator;

/**
 * Prints the results of {@code bench}: as a table row by row, or as one line of JSON at the end.
 */
final class BenchReport {
  private static final String COLUMNS = "%1s %-12s %12s %9s %11s %11s %10s %10s %8s %6s%n";

  private final PrintWriter out;
  private final boolean json;
  private final int ranks;
  private final Map<String, String> setting = new LinkedHashMap<>();
  private final List<BenchTimer.Result> results = new ArrayList<>();
  private double[] firstCalls = {};

  BenchReport(PrintWriter out, boolean json, Group group, boolean heap) {
    this.out = out;
    this.json = json;
    ranks = group.size();
    GroupHealth health = group.health();
    setting.putAll(health.details());
    setting.put(
        "transport",
        health.peers().stream()
            .map(GroupHealth.Peer::transport)
            .filter(transport -> !transport.equals("none"))
            .distinct()
            .reduce((some, other) -> some + "," + other)
            .orElse("none"));
    setting.put("memory", heap ? "heap" : "direct");
    setting.put("java", Runtime.version().toString());
    setting.put("kernels", Kernels.name());
  }

  void start(double[] firstCallMicros) {
    firstCalls = firstCallMicros.clone();
    if (json) {
      return;
    }
    out.print("# ranks " + ranks);
    setting.forEach((name, value) -> out.print(", " + name + " " + value));
    out.println();
    out.println(
        Arrays.stream(firstCalls)
            .mapToObj(micros -> decimal(micros, 0))
            .collect(Collectors.joining(" ", "# first calls (us): ", "")));
    out.printf(
        COLUMNS,
        "#",
        "operation",
        "size",
        "type",
        "median",
        "p99",
        "algbw",
        "busbw",
        "heap",
        "wrong");
    out.printf(COLUMNS, "#", "", "(B)", "", "(us)", "(us)", "(GB/s)", "(GB/s)", "(B/call)", "");
    out.flush();
  }

  void add(BenchTimer.Result result) {
    results.add(result);
    if (!json) {
      out.printf(
          COLUMNS,
          "",
          result.spec().operation(),
          result.bytes(),
          typeName(result),
          decimal(result.medianMicros(), 2),
          decimal(result.p99Micros(), 2),
          decimal(algorithmBandwidth(result), 3),
          decimal(busBandwidth(result), 3),
          decimal(result.heapBytes(), 1),
          result.wrong());
      out.flush();
    }
  }

  void finish() {
    if (json) {
      JsonLine.print(out, this::writeAll);
    }
  }

  private void writeAll(JsonGenerator document) {
    document.writeNumberProperty("ranks", ranks);
    setting.forEach(document::writeStringProperty);
    document.writeName("firstCallsMicros").writeArray(firstCalls, 0, firstCalls.length);
    document.writeArrayPropertyStart("rows");
    results.forEach(result -> writeRow(document, result));
    document.writeEndArray();
  }

  private void writeRow(JsonGenerator document, BenchTimer.Result result) {
    document
        .writeStartObject()
        .writeStringProperty("operation", result.spec().operation().toString())
        .writeStringProperty("type", typeName(result))
        .writeNumberProperty("bytes", result.bytes())
        .writeNumberProperty("batch", result.batch())
        .writeNumberProperty("samples", result.samples())
        .writeNumberProperty("medianMicros", result.medianMicros())
        .writeNumberProperty("p99Micros", result.p99Micros())
        .writeNumberProperty("algorithmGBps", algorithmBandwidth(result))
        .writeNumberProperty("busGBps", busBandwidth(result))
        .writeNumberProperty("heapBytesPerCall", result.heapBytes())
        .writeNumberProperty("wrong", result.wrong())
        .writeEndObject();
  }

  private double busBandwidth(BenchTimer.Result result) {
    return algorithmBandwidth(result) * result.spec().operation().busFactor(ranks);
  }

  /** A group of one can be quicker than the clock's tick. */
  private static double algorithmBandwidth(BenchTimer.Result result) {
    return result.medianMicros() == 0 ? 0 : result.bytes() / result.medianMicros() / 1e3;
  }

  private static String typeName(BenchTimer.Result result) {
    return result.spec().type().name().toLowerCase(Locale.ROOT);
  }

  private static String decimal(double value, int places) {
    return String.format(Locale.ROOT, "%." + places + "f", value);
  }
}
