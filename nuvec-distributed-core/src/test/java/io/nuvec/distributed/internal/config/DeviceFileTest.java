package io.nuvec.distributed.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.DistributedConfigurationException;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DeviceFileTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "[[null, \"en2\"], [\"roceP1\", null]]",
        "[[[], [' en2 ']], [['roceP1',], ''],] // two Macs",
        "[{'ssh': 'a', 'ips': ['x'], 'rdma': [null, 'en2']}, {'rdma': ['roceP1', null]}]",
        "{'backend': 'jaccl', 'hosts': [{'RDMA': [null, 'en2']}, {'rdma': ['roceP1', null]}]}"
      })
  void readsEveryShapeAlike(String text) {
    JacclLayout layout = read(text, false);

    assertThat(layout.devices()).hasToString("[[[], [en2]], [[roceP1], []]]");
    assertThat(layout.mesh()).isTrue();
  }

  @Test
  void preferredRingDropsTheOtherCables() {
    String full = matrix(4, (from, to) -> "'d" + to + "'");

    assertThat(read(full, false).devices().get(0)).hasToString("[[], [d1], [d2], [d3]]");
    assertThat(read(full, true).devices().get(0)).hasToString("[[], [d1], [], [d3]]");
    assertThat(read(full, true).mesh()).isFalse();
    assertThat(read("{backend: 'jaccl-ring', hosts: " + full + "}", false).mesh()).isFalse();
  }

  @Test
  void takesWhatThereIs() {
    String loop = matrix(4, (from, to) -> (from + to) % 2 == 1 ? "['a', 'b']" : "null");
    String unevenMesh = matrix(3, (from, to) -> from + to == 1 ? "['a', 'b']" : "'c'");

    assertThat(read(loop, false).mesh()).isFalse();
    assertThat(read(unevenMesh, true).mesh()).isTrue();
    assertThat(read(matrix(8, (from, to) -> "'a'"), false).mesh()).isTrue();
    assertThat(read(matrix(9, (from, to) -> "'a'"), false).mesh()).isFalse();
    assertThat(read("[[null]]", true).size()).isOne();
  }

  @Test
  void ringNeedsEquallyManyCables() {
    String uneven =
        matrix(
            4, (from, to) -> from + to == 5 ? "['a', 'b']" : (from + to) % 2 == 1 ? "'a'" : "null");

    assertThatThrownBy(() -> read(uneven, false))
        .hasMessageContaining("ranks 2 and 3 are linked by 2 cables, but ranks 0 and 1 by 1");
  }

  /** A tilde stands for a line break. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          [[null, 'a'],~['a']]                                       | line 2: the matrix is not square
          [[null, 'a', null],~['a', null, 'b'],~[null, 'b', null]]   | line 3: there is no link between ranks 2 and 0
          [[null, 'a'],~[null, null]]                                | line 2: the link between ranks 0 and 1
          [[null, ['a', 'b']], ['a', null]]                          | [a, b] at one end and [a] at the other
          [['a', 'a'], ['a', null]]                                  | leads to itself
          [[null, ['a', 'b', 'c', 'd', 'e']], ['a', null]]           | the limit is 4
          [[null, 2], [2, null]]                                     | 2 where a device's name belongs
          [[null, 'a, b'], ['a, b', null]]                           | 'a, b' where a device's name belongs
          [['a:1'], ['b:1']]                                         | give it as nuvec.distributed.ring.hostfile
          ['a:1', 'b:1']                                             | give it as nuvec.distributed.ring.hostfile
          [{'ips': ['a'], 'rdma': []}]                               | give it as nuvec.distributed.ring.hostfile
          ~                                                          | the file is empty
          """)
  void namesFileLineAndCause(String text, String expected) {
    assertThatThrownBy(() -> read(text.replace('~', '\n'), false))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("nuvec.distributed.jaccl.devices is '", ".json'", expected);
  }

  private static String matrix(int size, BiFunction<Integer, Integer, String> cell) {
    return IntStream.range(0, size)
        .mapToObj(
            from ->
                IntStream.range(0, size)
                    .mapToObj(to -> from == to ? "null" : cell.apply(from, to))
                    .toList())
        .toList()
        .toString();
  }

  private static JacclLayout read(String text, boolean preferRing) {
    return Layouts.jaccl(text.getBytes(UTF_8), preferRing);
  }
}
