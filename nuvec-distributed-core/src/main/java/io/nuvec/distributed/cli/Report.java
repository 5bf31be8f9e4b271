package io.nuvec.distributed.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** What doctor found: the same tables and sentences for people and as JSON. */
final class Report {
  private final List<Table> tables = new ArrayList<>();
  private final Set<String> notes = new LinkedHashSet<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Set<String> problems = new LinkedHashSet<>();

  /** Rows of strings, numbers and nulls. Its name and columns are the keys in JSON. */
  record Table(String name, List<String> columns, List<Map<String, @Nullable Object>> rows) {
    void add(@Nullable Object... cells) {
      Map<String, @Nullable Object> row = new LinkedHashMap<>();
      IntStream.range(0, cells.length).forEach(i -> row.put(columns.get(i), cells[i]));
      rows.add(row);
    }
  }

  Table table(String name, String... columns) {
    Table table = new Table(name, List.of(columns), new ArrayList<>());
    tables.add(table);
    return table;
  }

  void note(String fact) {
    notes.add(fact);
  }

  /** Something that may be meant, with its fix in case it is not. */
  void warn(String causeAndFix) {
    warnings.add(causeAndFix);
  }

  /** Something that keeps the group from forming. */
  void problem(String causeAndFix) {
    problems.add(causeAndFix);
  }

  void problem(RuntimeException failure) {
    problem(String.valueOf(failure.getMessage()));
  }

  boolean isOk() {
    return problems.isEmpty();
  }

  void printText(PrintWriter out) {
    tables.stream().filter(table -> !table.rows().isEmpty()).forEach(table -> print(table, out));
    notes.forEach(out::println);
    warnings.forEach(warning -> out.println("WARNING: " + warning));
    problems.forEach(problem -> out.println("PROBLEM: " + problem));
    if (isOk()) {
      out.println("No problems found.");
    }
  }

  void printJson(PrintWriter out) {
    JsonLine.print(out, this::writeAll);
  }

  private void writeAll(JsonGenerator json) {
    json.writeBooleanProperty("ok", isOk());
    for (Table table : tables) {
      json.writeArrayPropertyStart(table.name());
      table.rows().forEach(row -> write(row, json));
      json.writeEndArray();
    }
    write("notes", notes, json);
    write("warnings", warnings, json);
    write("problems", problems, json);
  }

  private static void print(Table table, PrintWriter out) {
    List<List<String>> lines = new ArrayList<>();
    lines.add(table.columns());
    for (Map<String, @Nullable Object> row : table.rows()) {
      lines.add(row.values().stream().map(cell -> cell == null ? "-" : cell.toString()).toList());
    }
    StringBuilder format = new StringBuilder();
    for (int i = 0; i < table.columns().size(); i++) {
      int column = i;
      int width = lines.stream().mapToInt(line -> line.get(column).length()).max().orElseThrow();
      format.append("  %-").append(width).append('s');
    }
    out.println(table.name());
    lines.forEach(line -> out.println(format.toString().formatted(line.toArray()).stripTrailing()));
    out.println();
  }

  private static void write(Map<String, @Nullable Object> row, JsonGenerator json) {
    json.writeStartObject();
    row.forEach(
        (column, cell) -> {
          json.writeName(column);
          if (cell instanceof Number) {
            json.writeNumber(cell.toString());
          } else {
            json.writeString(cell == null ? null : cell.toString());
          }
        });
    json.writeEndObject();
  }

  private static void write(String name, Set<String> sentences, JsonGenerator json) {
    json.writeArrayPropertyStart(name);
    sentences.forEach(json::writeString);
    json.writeEndArray();
  }
}
