package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.sample.Searches.Search;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.json.JsonMapper;

/** Three hosts on a bridge, as in a StatefulSet: the same settings for all, and no rank. */
class NamespacesIT {
  private static final String HOSTS =
      """
      127.0.0.1 localhost
      10.77.0.1 app-0.app app-0
      10.77.0.2 app-1.app app-1
      10.77.0.3 app-2.app app-2
      """;

  private final String prefix = "nuvec-sample-" + ProcessHandle.current().pid() + "-";
  private final Deque<Executable> undo = new ArrayDeque<>();

  @AfterEach
  void removeHosts() {
    assertAll(undo);
  }

  @Test
  void ranksFindThemselvesAndEachOtherByHostName() throws Exception {
    Prerequisites.requireCi("root, iproute2 and curl");
    List<Child> ranks = new ArrayList<>();
    for (int host = 0; host < 3; host++) {
      addHost(host);
      ranks.add(startOn(host));
    }

    for (int host = 0; host < 3; host++) {
      App.awaitReferenceScore(ranks.get(host));
    }
    for (int host = 0; host < 3; host++) {
      Search search = Searches.ALL.get(host);
      String answer =
          ip(
              "netns exec %s curl -sf --noproxy * --retry 30 --retry-connrefused --retry-delay 1"
                  + " --json %s http://127.0.0.1:%d/search",
              prefix + host, search.json().replace(" ", ""), 8080 + host);
      search.check(JsonMapper.shared().readTree(answer));
    }
  }

  private void addHost(int host) throws Exception {
    String name = prefix + host;
    String first = prefix + 0;
    ip("netns add %s", name);
    undo.push(() -> ip("netns delete %s", name));
    // ip netns exec shows this file as /etc/hosts.
    Path etc = Files.createDirectories(Path.of("/etc/netns", name));
    undo.push(() -> FileSystemUtils.deleteRecursively(etc));
    Files.writeString(etc.resolve("hosts"), HOSTS);
    if (host == 0) {
      ip("-n %s link add eth0 type bridge", name);
    } else {
      ip("-n %s link add eth0 type veth peer name port%d netns %s", name, host, first);
      ip("-n %s link set port%d master eth0 up", first, host);
    }
    ip("-n %s address add 10.77.0.%d/24 dev eth0", name, host + 1);
    ip("-n %s link set eth0 up", name);
    ip("-n %s link set lo up", name);
  }

  private Child startOn(int host) {
    List<String> command = new ArrayList<>(List.of("ip", "netns", "exec", prefix + host));
    command.addAll(
        List.of("unshare", "--uts", "sh", "-c", "hostname $0 && exec \"$@\"", "app-" + host));
    command.addAll(App.command());
    Map<String, String> settings =
        Map.of(
            "NUVEC_DISTRIBUTED_RING_HOSTS", "app-{0..2}.app:32323",
            "NUVEC_DISTRIBUTED_STARTUP", "background",
            "NUVEC_DISTRIBUTED_SHARED_MEMORY", "false",
            "NUVEC_DISTRIBUTED_KEY", "a key for this test alone");
    Child rank = Child.start(command, settings);
    undo.push(rank::close);
    return rank;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static String ip(String format, Object... values) throws InterruptedException {
    List<String> command = List.of(("ip " + String.format(format, values)).split(" "));
    try (Child ip = Child.start(command, Map.of())) {
      assertThat(ip.awaitExit(App.PATIENCE)).as("%s: %s", command, ip.output()).isZero();
      return ip.output();
    }
  }
}
