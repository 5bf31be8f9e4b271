package io.nuvec.distributed.spring;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.PairOfRanks;
import java.io.File;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** A process with no Actuator, no Micrometer and no web server on its class path. */
class BareApplicationTest {
  private static final Pattern LEFT_OUT =
      Pattern.compile("actuator|health|micrometer-(?!commons|observation)|web|tomcat|servlet|http");

  @AutoClose private final PairOfRanks pair = new PairOfRanks();

  @Test
  void itSumsAndSaysGoodbyeAsItsMainMethodEnds() throws InterruptedException {
    try (Child child = start()) {
      child.awaitLine("Starting", PATIENCE);
      Group peer = pair.startPeer().join();

      assertThat(PairOfRanks.sum(peer)).isEqualTo(3);
      assertThat(child.awaitExit(PATIENCE)).isZero();
      assertThat(child.output()).doesNotContain("WARN", "ERROR");
      soon().until(() -> !peer.health().isUp());
      assertThat(peer.health().peers().get(0).state()).isEqualTo(PeerState.LEFT);
    }
  }

  @Test
  void sigtermEndsAStartThatWaitsForOtherRanks() throws Exception {
    try (Child child = start()) {
      soon().until(pair::rankZeroListens);

      child.signal("TERM");

      assertThat(child.awaitExit(PATIENCE)).isNotZero();
    }
  }

  private Child start() {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !LEFT_OUT.matcher(Path.of(entry).getFileName().toString()).find())
            .collect(joining(File.pathSeparator));
    return Child.start(
        Child.java("-cp", classPath, Application.class.getName()),
        Map.of(
            "MLX_RANK", "0",
            "NUVEC_DISTRIBUTED_RING_HOSTS", pair.hosts(),
            "NUVEC_DISTRIBUTED_FORM_TIMEOUT", "600"));
  }

  @EnableAutoConfiguration
  static final class Application {
    public static void main(String[] arguments) {
      SpringApplication.run(Application.class).getBean(Group.class).allSum(new int[] {1});
    }
  }
}
