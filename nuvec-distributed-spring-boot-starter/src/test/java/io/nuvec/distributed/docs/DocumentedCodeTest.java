package io.nuvec.distributed.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles each Java block of the README and the docs by itself. A block is a compilation unit, or,
 * after a line {@code <!-- statements -->}, statements that may use {@code Group group}. After
 * {@code <!-- runs on 4 ranks -->} it is a class, whose {@code run} must give what it does alone.
 */
class DocumentedCodeTest {
  private static final Path ROOT = Path.of("..");

  /** Their libraries are not on this class path. The core's tests compile and run their code. */
  private static final List<Path> INTEGRATIONS =
      List.of(ROOT.resolve("docs/spark.md"), ROOT.resolve("docs/djl.md"));

  private static final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
  private static final StandardJavaFileManager files =
      compiler.getStandardFileManager(null, Locale.ROOT, UTF_8);

  /** On one line, so that the compiler's line numbers are the block's. */
  private static final String BEFORE_STATEMENTS =
      "import io.nuvec.distributed.*; import io.nuvec.distributed.config.*;"
          + " import io.nuvec.distributed.registry.*; import io.nuvec.distributed.testing.*;"
          + " import java.nio.*; import java.nio.file.*; import java.time.*; import java.util.*;"
          + " class Statements { Group group; void run() throws Exception { ";

  @TempDir static Path classes;

  @AfterAll
  static void closeFiles() throws IOException {
    files.close();
  }

  @TestFactory
  Stream<DynamicTest> everyBlockCompiles() throws IOException {
    List<Path> pages = new ArrayList<>(List.of(ROOT.resolve("README.md")));
    try (Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
      docs.filter(page -> page.toString().endsWith(".md")).sorted().forEach(pages::add);
    }
    pages.removeAll(INTEGRATIONS);
    List<Block> blocks = new ArrayList<>();
    for (Path page : pages) {
      blocks.addAll(blocksOf(ROOT.relativize(page).toString(), Files.readAllLines(page)));
    }
    assertThat(blocks).isNotEmpty();
    return blocks.stream()
        .map(b -> dynamicTest(b.page + ":" + b.fenceLine, () -> assertThat(b.errors()).isEmpty()));
  }

  @TestFactory
  Stream<DynamicTest> examplesGiveOnFourRanksWhatTheyGiveOnOne() throws IOException {
    String page = "examples/parallelism.md";
    List<Block> examples =
        blocksOf(page, Files.readAllLines(ROOT.resolve(page))).stream()
            .filter(block -> block.marker.equals("<!-- runs on 4 ranks -->"))
            .toList();
    assertThat(examples).hasSize(3);
    return examples.stream().map(b -> dynamicTest(b.page + ":" + b.fenceLine, () -> run(b)));
  }

  @Test
  void aWrongCallIsReportedAtItsLine() {
    List<String> page =
        List.of("<!-- statements -->", "```java", "group.barrier();", "group.noSuchCall();", "```");

    assertThat(blocksOf("page.md", page).get(0).errors())
        .singleElement()
        .asString()
        .startsWith("page.md:4: cannot find symbol");
  }

  private static void run(Block example) throws Exception {
    assertThat(example.errors()).isEmpty();
    String name = example.code.replaceFirst("(?s).*?public class (\\w+).*", "$1");
    try (URLClassLoader loader =
            new URLClassLoader(new URL[] {classes.toUri().toURL()}, Group.class.getClassLoader());
        Group alone = Distributed.single()) {
      Method run = loader.loadClass(name).getMethod("run", Group.class);
      double[] expected = (double[]) run.invoke(null, alone);
      assertThat(Arrays.stream(expected).distinct().count()).isGreaterThan(10);
      assertThat(expected).doesNotContain(Double.NaN);
      assertThat(LocalRanks.of(4).call(group -> (double[]) run.invoke(null, group)))
          .allSatisfy(result -> assertThat(result).containsExactly(expected, within(1e-12)));
    }
  }

  private static List<Block> blocksOf(String page, List<String> text) {
    List<String> lines = text.stream().map(String::strip).toList();
    List<Block> blocks = new ArrayList<>();
    String previous = "";
    for (int i = 0; i < lines.size(); i++) {
      if (lines.get(i).equals("```java")) {
        List<String> rest = lines.subList(i + 1, lines.size());
        assertThat(rest).as("the rest of %s after line %d", page, i + 1).contains("```");
        String code = String.join("\n", rest.subList(0, rest.indexOf("```")));
        boolean statements = previous.equals("<!-- statements -->");
        String unit = statements ? BEFORE_STATEMENTS + code + "\n}}" : code;
        blocks.add(new Block(page, i + 1, previous, unit));
      }
      previous = lines.get(i).isEmpty() ? previous : lines.get(i);
    }
    return blocks;
  }

  private static final class Block extends SimpleJavaFileObject {
    private final String page;
    private final int fenceLine;
    private final String marker;
    private final String code;

    Block(String page, int fenceLine, String marker, String code) {
      super(URI.create("block:///Block.java"), Kind.SOURCE);
      this.page = page;
      this.fenceLine = fenceLine;
      this.marker = marker;
      this.code = code;
    }

    List<String> errors() {
      DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
      List<String> options = List.of("-proc:none", "-d", classes.toString());
      compiler.getTask(null, files, found, options, null, List.of(this)).call();
      return found.getDiagnostics().stream()
          .filter(d -> d.getKind() == Diagnostic.Kind.ERROR)
          .map(d -> page + ":" + (fenceLine + d.getLineNumber()) + ": " + d.getMessage(Locale.ROOT))
          .toList();
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
      return code;
    }

    @Override
    public boolean isNameCompatible(String simpleName, Kind kind) {
      return true;
    }
  }
}
