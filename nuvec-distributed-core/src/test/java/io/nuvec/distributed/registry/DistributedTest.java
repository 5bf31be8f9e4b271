package io.nuvec.distributed.registry;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static io.nuvec.distributed.support.PairOfRanks.assertSumTogether;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.PairOfRanks;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DistributedTest {
  @AutoClose private final PairOfRanks pair = new PairOfRanks();

  @Test
  void connectFormsAGroupThatIsNotTheDefault() {
    CompletableFuture<Group> peer = pair.startPeer();
    try (Group group = Distributed.connect(pair.config(0).build())) {
      assertSumTogether(group, peer.join());
      assertThat(Distributed.defaultGroup()).isNotSameAs(group);
    }
  }

  @Test
  void aFailureToFormShowsItsCallerInTheStackTrace() {
    GroupConfig withoutPeer = pair.config(0).formTimeout(Duration.ofMillis(200)).build();
    try (GroupRegistry registry = new GroupRegistry(withoutPeer)) {
      assertThat(catchThrowable(registry::init).getStackTrace())
          .extracting(StackTraceElement::getClassName)
          .contains(DistributedTest.class.getName());
    }
  }

  @Test
  void singleIsANewGroupOfOne() {
    try (Group group = Distributed.single()) {
      assertThat(List.of(group.rank(), group.size())).containsExactly(0, 1);
      assertThat(group).isNotSameAs(Distributed.single());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"init", "connect"})
  void aRankThatJustExitsSaysGoodbyeAndNeverLoadsJna(String way) throws Exception {
    List<String> command = Child.java(SumAndExit.class, way);
    command.add(1, "-verbose:class");
    Map<String, String> variables =
        Map.of("MLX_RANK", "0", "NUVEC_DISTRIBUTED_RING_HOSTS", pair.hosts());
    try (Child child = Child.start(command, variables)) {
      Group peer = pair.startPeer().join();

      assertThat(PairOfRanks.sum(peer)).isEqualTo(3);
      assertThat(child.awaitExit(PATIENCE)).isZero();
      soon().until(() -> !peer.health().isUp());
      assertThat(peer.health().peers().get(0).state()).isEqualTo(PeerState.LEFT);
      assertThat(child.output()).contains("RingBackend").doesNotContain("com.sun.jna");
    }
  }

  @Test
  void withoutJnaJacclIsUnavailableAndAskingForItSaysSo(@TempDir Path folder) throws Exception {
    String withoutJna =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !Path.of(entry).getFileName().toString().startsWith("jna-"))
            .collect(joining(File.pathSeparator));
    Path devices = Files.writeString(folder.resolve("d.json"), "[[null, \"a\"], [\"b\", null]]");
    Map<String, String> variables =
        Map.of(
            "JACCL_RANK",
            "0",
            "JACCL_IBV_DEVICES",
            devices.toString(),
            "JACCL_COORDINATOR",
            "127.0.0.1:" + pair.port());

    try (Child child =
        Child.start(Child.java("-cp", withoutJna, AskForJaccl.class.getName()), variables)) {
      assertThat(child.awaitExit(PATIENCE)).isZero();
      assertThat(child.output())
          .contains("available: [ANY, RING]", "Add the dependency net.java.dev.jna:jna");
    }
  }

  static final class SumAndExit {
    public static void main(String[] arguments) {
      Group group =
          arguments[0].equals("init")
              ? Distributed.init()
              : Distributed.connect(GroupConfig.fromEnvironment());
      group.allSum(new int[] {1});
    }
  }

  static final class AskForJaccl {
    public static void main(String[] arguments) {
      System.out.println(
          "available: " + Stream.of(Backend.values()).filter(Distributed::isAvailable).toList());
      try {
        Distributed.init();
      } catch (DistributedConfigurationException e) {
        System.out.println(e.getMessage());
      }
    }
  }
}
