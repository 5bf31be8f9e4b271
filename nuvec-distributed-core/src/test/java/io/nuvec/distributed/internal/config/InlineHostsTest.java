package io.nuvec.distributed.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.config.GroupConfig;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InlineHostsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a:1,b:2                      | [a:1, b:2]
          A:1 ,  b:2; [::1]:5000,      | [a:1, b:2, [::1]:5000]
          "a:1", "b:2"                 | [a:1, b:2]
          app-{0..2}.app:32323         | [app-0.app:32323, app-1.app:32323, app-2.app:32323]
          127.0.0.1:{32323..32324} z:1 | [127.0.0.1:32323, 127.0.0.1:32324, z:1]
          n{09..10}:{1..2}             | [n09:1, n09:2, n10:1, n10:2]
          n[1,2]:24000                 | [n1:24000, n2:24000]
          n[08-09, 12]:1,[::1]:2       | [n08:1, n09:1, n12:1, [::1]:2]
          r[1-2]n[1,3]:{5..5}          | [r1n1:5, r1n3:5, r2n1:5, r2n3:5]
          n{9..10}:1                   | [n9:1, n10:1]
          """)
  void readsAddressesAndRanges(String text, String expected) {
    assertThat(addressesOf(GroupConfig.builder().ringHosts(text))).hasToString(expected);
  }

  @Test
  void readsAYamlList() {
    Map<String, String> yaml =
        Map.of("nuvec.distributed.ring.hosts[0]", "a:1", "nuvec.distributed.ring.hosts[1]", "b:1");

    assertThat(addressesOf(GroupConfig.builder().read("yaml", yaml::get)))
        .hasToString("[a:1, b:1]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a:1,b                   | entry 2: 'b' has no port
          a:1,a:{1..2}            | entry 2: a:1 is listed twice
          a{3..1}:1               | runs backwards
          a{0-3}:1                | malformed range
          a[0..3]:1               | malformed range
          a[1,]:1                 | malformed range
          a[3-1]:1                | runs backwards
          a[1-999,1000-2000]:1    | limit of 1024
          a{0..999999999}:1       | limit of 1024
          a{1..1000}:{1..1000}    | limit of 1024
          a:{1..1024},b:1         | limit of 1024
          [["a:1"]]               | that is JSON
          ,                       | lists no ranks
          """)
  void namesTheEntryAndCause(String text, String expected) {
    assertThatThrownBy(GroupConfig.builder().ringHosts(text)::build)
        .hasMessageContainingAll("ring.hosts is '" + text + "'", expected);
  }

  private static List<HostPort> addressesOf(GroupConfig.Builder builder) {
    return ((RingLayout) Layouts.of(builder.rank(0)))
        .hosts().stream().flatMap(List::stream).toList();
  }
}
