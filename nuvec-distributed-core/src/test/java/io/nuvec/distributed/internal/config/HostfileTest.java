package io.nuvec.distributed.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.support.Prerequisites;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostfileTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "[[\"a:32323\"], [\"b:32324\"]]",
        "[\"a:32323\", \"b:32324\"]",
        "# ranks\r\n[ // first\r\n [\" A : 32323 \",], /* second */ ['B:32324'],\r\n]\r\n",
        "[{\"ssh\": \"x\", \"ips\": [\"a\"]}, {\"ssh\": \"y\", \"ips\": [\"b\"], \"rdma\": []}]",
        "{\"backend\": \"ring\", \"envs\": [], \"hosts\": [{\"ips\": [\"a\"]}, {\"ips\": [\"b\"]}]}",
        "```json\r\n['a:32323', 'b:32324']\r\n```\r\n",
        "['a:32323',\u00A0\uFEFF'b:32324']",
        "a\nb\n",
        "# nodes\r\n\r\nme@A\tslots = 1 max-slots=4 # first\r\nidle slots=0\r\nb:1 port=22",
        "```\na:32323\nb:32324\n```\n",
        "{Hosts: [{IPs: 'a'}, {\" ips \": ['b']}]}"
      })
  void readsEveryShapeAlike(String text) {
    assertThat(read(text, 1).hosts()).hasToString("[[a:32323], [b:32324]]");
  }

  @Test
  void givesOutPortsAsTheLauncherDoes() {
    assertThat(read("[{'ips': ['a', '::1']}, {'ips': ['a', '[::1]']}]", 0).hosts())
        .hasToString("[[a:32323, [::1]:32324], [a:32325, [::1]:32326]]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"n1 slots=2\nn2", "n1:2\nn2:1", "n1\nn1\nn2", "n1:32323 slots=2\nn[2]"})
  void givesEachSlotOfAnMpiHostfileARankAndAPort(String text) {
    assertThat(read(text, 0).hosts()).hasToString("[[n1:32323], [n1:32324], [n2:32325]]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16", "UTF-16LE", "UTF-32BE", "UTF-32LE", "windows-1252"})
  void readsEveryKindOfFileInEveryEncoding(String encoding) {
    Charset charset = Charset.forName(encoding);
    for (String text :
        List.of(
            "```json\n// Büro\n[{'ssh': 'jürgen@a', 'ips': ['a']}, {'ips': ['b']}]\n```",
            "a # Büro\nb")) {
      assertThat(Layouts.ring(text.getBytes(charset), 0).hosts())
          .hasToString("[[a:32323], [b:32324]]");
    }
    assertThat(Layouts.ring("\n".getBytes(charset), 0).size()).isOne();
  }

  @Test
  void newlineAloneIsAGroupOfOne() {
    assertThat(read("\n", 0).size()).isOne();
    assertThatThrownBy(() -> read("\n", 1)).hasMessageContaining("lists 1 rank");
  }

  @Test
  void acceptsPlaceholdersWhereNoneIsDialled() {
    RingLayout layout = read("['a:1', '0.0.0.0:1', 'c:1', '0.0.0.0:0', '0.0.0.0:0']", 1);

    assertThat(layout.hosts().get(1)).containsExactly(new HostPort("0.0.0.0", 1));
  }

  /** A tilde stands for a line break. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          [~['a:1'],~['b']]                  | line 3: 'b' has no port
          [['a:1'], ['[::1]']]               | '[::1]' has no port
          [['a:1'], ['::1:5000']]            | as in [::1]:32323
          [['a:1'], ['[::g]:5']]             | '[::g]' is not a host
          [['a:1'], ['tcp://b:1']]           | is a URL
          [['a:1'], ['b:65536']]             | from 1 to 65535
          [['a:1'], [':5']]                  | '' is not a host
          [['a:1'], ['10.0.0.256:1']]        | '10.0.0.256' is not a host
          [['a:1'], ['10.0.0.010:1']]        | '10.0.0.010' is not a host
          [['a:1'],~['A:1']]                 | line 2: a:1 is listed twice, for rank 0 and for rank 1
          ['localhost:1', '127.0.0.1:1']     | listed twice
          ['[::1]:1', '[0:0::1]:1']          | listed twice
          [['a:1', 'a:2'],~['b:1']]          | line 2: rank 1 has 1 address, but rank 0 has 2
          [['a:1'], []]                      | rank 1 has no address
          [['a:1'], 'b:1']                   | Write every rank alike
          [['a', 1], ['b', 1]]               | 'a' has no port
          [[1], [2]]                         | has 1 where an address belongs
          [['a:0'], ['b:1']]                 | Give it a fixed port
          [['a:1'], ['0.0.0.0:1']]           | must dial rank 1
          [['a:1', 'b:1']]                   | one rank with several addresses
          [[null, 'en2'], ['en2', null]]     | give it as nuvec.distributed.jaccl.devices
          [{'ssh': 'a', 'rdma': [null]}]     | give it as nuvec.distributed.jaccl.devices
          [{'ips': ['a']},~{'ssh': 'b'}]     | line 2: rank 1 has no "ips"
          [{'ips': ['a:1']}]                 | given out from 32323
          [{'ips': ['a'], 'IPS': ['b']}]     | stands twice
          {'nodes': []}                      | an object without "hosts"
          []                                 | lists no ranks
          ``                                 | the file is empty
          ~// nothing yet                    | the file is empty
          [['a:1']~['b:1']]                  | line 2: it is not valid JSON
          [['a:1'],~['b:1']                  | line 2: it is not valid JSON (the file ends before
          [[“a:1”]]                          | curly quotes
          [a slots=2]                        | line 1: it is not valid JSON (Unrecognized token 'a').
          null                               | has null where the list of ranks belongs
          a~b slots=two                      | line 2: 'slots=two' follows the host
          a b                                | line 1: 'b' follows the host
          a~b~a                              | line 3: a is listed again after another host
          a:2 slots=2                        | a port or a count of ranks
          a:65535 slots=2                    | bad port
          a slots=999999999                  | limit of 1024
          a slots=0                          | lists no ranks
          ['a:1']~['b:1']                    | line 2: more follows
          [[[[[[[[['a:1']]]]]]]]]            | limit of 8 levels
          """)
  void namesFileLineAndCause(String text, String expected) {
    assertThatThrownBy(() -> read(text.replace('~', '\n'), 0))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("nuvec.distributed.ring.hostfile is '", ".json'", expected);
  }

  @Test
  void rankMustBeListed() {
    assertThatThrownBy(() -> read("['a:1', 'b:1']", 2))
        .hasMessageContainingAll("rank is '2'", "lists 2 ranks", "from 0 to 1");
  }

  @Test
  void holdsTheLimits() {
    assertThat(read(addresses(1024), 0).size()).isEqualTo(1024);
    assertThatThrownBy(() -> read(addresses(1025), 0)).hasMessageContaining("limit of 1024");
    String widest = "[" + addresses(16) + "," + addresses(16).replace('a', 'b') + "]";
    assertThat(read(widest, 0).addressesPerRank()).isEqualTo(16);
    assertThatThrownBy(() -> read("[" + addresses(17) + "]", 0))
        .hasMessageContaining("limit is 16");
    String largest = "['a:1']" + " ".repeat((1 << 20) - 7);
    assertThat(read(largest, 0).size()).isOne();
    assertThatThrownBy(() -> read(largest + " ", 0)).hasMessageContaining("limit of 1 MiB");
  }

  @Test
  void saysWhyAPathIsNoFile(@TempDir Path folder) {
    assertThatThrownBy(() -> open(folder)).hasMessageContaining("is a folder");
    assertThatThrownBy(() -> open(folder.resolve("absent")))
        .hasMessageContaining("there is no file " + folder.resolve("absent"));
    Prerequisites.requireUnix("/dev/null, and quotes in a path");
    assertThatThrownBy(() -> open(Path.of("/dev/null"))).hasMessageContaining("a pipe or a device");
    assertThatThrownBy(() -> open(Path.of("[[\"a:1\"]]"))).hasMessageContaining("JSON, not a path");
  }

  private static String addresses(int count) {
    return IntStream.rangeClosed(1, count)
        .mapToObj(port -> "'a:" + port + "'")
        .collect(joining(",", "[", "]"));
  }

  private static RingLayout read(String text, int rank) {
    return Layouts.ring(text.getBytes(UTF_8), rank);
  }

  private static Layout open(Path path) {
    return Layouts.of(GroupConfig.builder().rank(0).ringHostfile(path));
  }
}
