package io.nuvec.distributed.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Every relative link in the README, the changelog, the docs and the examples leads to a file, and
 * to a heading in it.
 */
class DocumentedLinksTest {
  private static final Path ROOT = Path.of("..");

  private static final Pattern FENCED_CODE = Pattern.compile("(?ms)^ *```.*?^ *```");
  private static final Pattern INLINE_CODE = Pattern.compile("`[^`]*`");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ +(.+)$");
  private static final Pattern RELATIVE_LINK =
      Pattern.compile("]\\((?![a-z]+:)([^)#\\s]*)(?:#([^)\\s]*))?\\)");

  @Test
  void noLinkIsBroken() throws IOException {
    List<Path> pages;
    try (Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
      pages = docs.filter(page -> page.toString().endsWith(".md")).sorted().toList();
    }
    assertThat(pages).isNotEmpty();

    List<String> broken = brokenLinksOf(ROOT.resolve("README.md"));
    broken.addAll(brokenLinksOf(ROOT.resolve("CHANGELOG.md")));
    broken.addAll(brokenLinksOf(ROOT.resolve("sample-app/README.md")));
    for (String example :
        List.of("parallelism.md", "djl-fixed-group.md", "vector-search/README.md")) {
      broken.addAll(brokenLinksOf(ROOT.resolve("examples").resolve(example)));
    }
    for (Path page : pages) {
      broken.addAll(brokenLinksOf(page));
    }
    assertThat(broken).isEmpty();
  }

  @Test
  void aMissingFileOrHeadingIsReported(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("other.md"),
        """
        ## 1. Open MPI's `mpirun`
        ## Twice
        ## Twice
        ```sh
        # comment
        ```
        """);
    Path page =
        Files.writeString(
            folder.resolve("page.md"),
            """
            # Here
            [a](#here) [b](other.md#1-open-mpis-mpirun) [c](other.md#twice-1) `f[0](x)`
            [d](https://example.org/) [e](gone.md) [`f`](#there) [g](other.md#comment)
            """);

    assertThat(brokenLinksOf(page))
        .containsExactly(page + ": gone.md", page + ": #there", page + ": other.md#comment");
  }

  private static List<String> brokenLinksOf(Path page) throws IOException {
    String text = INLINE_CODE.matcher(proseOf(page)).replaceAll("");
    List<String> broken = new ArrayList<>();
    for (MatchResult link : RELATIVE_LINK.matcher(text).results().toList()) {
      String file = link.group(1);
      String anchor = link.group(2);
      Path target = file.isEmpty() ? page : page.resolveSibling(file);
      if (!Files.exists(target) || (anchor != null && !anchorsOf(target).contains(anchor))) {
        broken.add(page + ": " + file + (anchor == null ? "" : "#" + anchor));
      }
    }
    return broken;
  }

  /** As GitHub makes them, which numbers a heading that repeats. */
  private static Set<String> anchorsOf(Path page) throws IOException {
    Set<String> anchors = new HashSet<>();
    for (MatchResult heading : HEADING.matcher(proseOf(page)).results().toList()) {
      String words = heading.group(1).strip().toLowerCase(Locale.ROOT);
      String plain = words.replaceAll("[^\\p{L}\\p{N}_ -]", "").replace(' ', '-');
      String anchor = plain;
      for (int repeat = 1; !anchors.add(anchor); repeat++) {
        anchor = plain + "-" + repeat;
      }
    }
    return anchors;
  }

  private static String proseOf(Path page) throws IOException {
    return FENCED_CODE.matcher(Files.readString(page)).replaceAll("");
  }
}
