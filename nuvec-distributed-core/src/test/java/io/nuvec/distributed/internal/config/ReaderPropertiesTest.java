package io.nuvec.distributed.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class ReaderPropertiesTest {
  private static final List<String> SAMPLES =
      List.of(
          "[[\"a:1\", \"[::1]:2\"],\n [\"10.0.0.2:1\", \"b:2\"]]",
          "[[null, [\"en2\", \"en3\"]],\n [[\"en2\", \"en3\"], null]]",
          "{\"hosts\": [{\"ips\": [\"a\"], \"rdma\": [null, \"x\"]},\n"
              + " {\"ips\": [\"b\"], \"rdma\": [\"x\", null]}]}");

  @Property(tries = 200, seed = "1")
  void hostfileIsReadAlikeHoweverItIsWritten(
      @ForAll @IntRange(min = 2, max = 9) int size,
      @ForAll @IntRange(min = 1, max = 4) int width,
      @ForAll Random random) {
    List<List<HostPort>> hosts =
        IntStream.range(0, size)
            .mapToObj(
                rank ->
                    IntStream.range(0, width)
                        .mapToObj(
                            lane ->
                                new HostPort(
                                    pick(random, "node-", "10.0.0.", "fd00::a") + rank,
                                    5000 + lane))
                        .toList())
            .toList();
    String text =
        untidyList(
            hosts.stream()
                .map(rank -> untidyList(rank.stream().map(a -> untidy(a, random)), random)),
            random);
    String charset = pick(random, "UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE");
    byte[] bytes = (pick(random, "", "\uFEFF") + text).getBytes(Charset.forName(charset));

    assertThat(Layouts.ring(bytes, 0).hosts()).isEqualTo(hosts);
  }

  @Property(tries = 1000, seed = "2")
  void damagedFileIsUsableOrRefusedInOneLine(@ForAll Random random) {
    StringBuilder text = new StringBuilder(SAMPLES.get(random.nextInt(SAMPLES.size())));
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      int at = random.nextInt(text.length());
      text.replace(
          at,
          at + random.nextInt(3),
          pick(
              random, "", "[", "]", "{", "}", ",", "\"", ":", "0", "null", "\\", "/*", "\0", "\n",
              "é"));
    }
    assertFileIsUsableOrRefused(text.toString().getBytes(UTF_8));
  }

  @Property(tries = 200, seed = "3")
  void arbitraryBytesAreUsableOrRefusedInOneLine(@ForAll byte[] bytes) {
    assertFileIsUsableOrRefused(bytes);
  }

  @Property(tries = 2000, seed = "4")
  void arbitraryValueIsUsableOrRefusedInOneLine(
      @ForAll Setting setting, @ForAll("valueLike") String value) {
    usableOrRefused(
        () -> GroupConfig.builder().set(setting.shortName(), value).build(),
        config -> assertThat(config.timeout()).isPositive());
  }

  @Property(tries = 200, seed = "5")
  void durationIsTheSameInEverySpelling(@ForAll @LongRange(min = 1, max = 1L << 40) long millis) {
    Duration expected = Duration.ofMillis(millis);
    String seconds = String.format(Locale.ROOT, "%d.%03d", millis / 1000, millis % 1000);

    for (String text : List.of(seconds, seconds + " s", millis + "ms", expected.toString())) {
      assertThat(GroupConfig.builder().set("timeout", text).build().timeout()).isEqualTo(expected);
    }
  }

  @Provide
  Arbitrary<String> valueLike() {
    return Arbitraries.of(
            "a",
            "0",
            "1",
            "99999999999",
            ":",
            "::",
            "[",
            "]",
            "{",
            "}",
            "{0..3}",
            "..",
            ".",
            ",",
            "-",
            "e",
            "PT",
            "s",
            "%",
            "\"",
            " ",
            "\n",
            "\0",
            "٣")
        .list()
        .ofMaxSize(7)
        .map(parts -> String.join("", parts));
  }

  private static void assertFileIsUsableOrRefused(byte[] bytes) {
    usableOrRefused(
        () -> Layouts.ring(bytes, 0),
        ring -> assertThat(ring.hosts()).allMatch(rank -> rank.size() == ring.addressesPerRank()));
    usableOrRefused(
        () -> Layouts.jaccl(bytes, false),
        jaccl -> assertThat(jaccl.devices()).allMatch(row -> row.size() == jaccl.size()));
  }

  private static <T> void usableOrRefused(Supplier<T> reader, Consumer<T> checkUsable) {
    try {
      checkUsable.accept(reader.get());
    } catch (DistributedConfigurationException refusal) {
      assertThat(refusal.getMessage())
          .startsWith("nuvec.distributed.")
          .endsWith(".")
          .hasLineCount(1);
    }
  }

  private static String untidy(HostPort address, Random random) {
    String text = address.toString();
    String quote = pick(random, "\"", "'");
    return quote
        + pick(random, "", " ")
        + pick(random, text, text.toUpperCase(Locale.ROOT))
        + pick(random, "", " ")
        + quote;
  }

  private static String untidyList(Stream<String> items, Random random) {
    String gap = pick(random, "", " ", "\t", "\r\n", "\r", " // é\n", " # x\r\n", "/* ], */");
    return items.collect(joining("," + gap, gap + "[" + gap, pick(random, "", ",") + gap + "]"));
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
