package io.nuvec.distributed.cli;

import static io.nuvec.distributed.cli.CliJar.LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.store.Stores;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorIT {
  private static final String KEY = "correct horse battery";

  @BeforeAll
  static void requireCi() {
    Prerequisites.requireCi("many JVMs");
  }

  @Test
  void aloneThereIsNothingWrong() throws Exception {
    assertThat(doctor(0, Map.of()))
        .contains("group of one", "MLX_HOSTFILE", "No problems found.")
        .containsPattern("kernels\\R.* array");
  }

  @Test
  void showsOriginsAndEveryBadValueButNotTheKey() throws Exception {
    List<String> command =
        Child.java("-Dnuvec.distributed.timeout=0", "-jar", CliJar.path(), "doctor");
    Map<String, String> variables =
        Map.of(
            "NUVEC_DISTRIBUTED_TIMEOUT", "5",
            "NUVEC_DISTRIBUTED_BACKEND", "mpi",
            "NUVEC_DISTRIBUTED_KEY", KEY,
            "NUVEC_DISTRIBUTED_KEYS", KEY,
            "NUVEC_DISTRIBUTED_STARTUP", "background");

    assertThat(outputOf(1, command, variables))
        .containsPattern("timeout +0 +a system property")
        .containsPattern("key +\\*+ +NUVEC_DISTRIBUTED_KEY")
        .contains("PROBLEM: nuvec.distributed.timeout is '0'", "Use any, ring or jaccl")
        .contains("PROBLEM: NUVEC_DISTRIBUTED_KEYS is no setting", "Write NUVEC_DISTRIBUTED_KEY.")
        .doesNotContain("horse", "STARTUP");
  }

  @Test
  void findsAPortInUse() throws Exception {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String own = "127.0.0.1:" + taken.getLocalPort();
      String hosts = own + ",127.0.0.1:" + FreePorts.next();

      assertThat(
              doctor(1, Map.of("MLX_RANK", "0", "NUVEC_DISTRIBUTED_RING_HOSTS", hosts), "--json"))
          .startsWith("{\"ok\":false,")
          .contains("{\"name\":\"ring\",\"rank\":0,\"size\":2,\"cabling\":null}")
          .contains("{\"name\":\"key\",\"value\":null,\"origin\":null}")
          .contains("\"problems\":[\"rank 0 cannot listen on " + own, "Stop the process");
    }
  }

  @Test
  void showsWhatARankWithNoListWouldAdvertise() throws Exception {
    String coordinator = "127.0.0.1:" + FreePorts.next();

    assertThat(
            doctor(
                0,
                Map.of(
                    "NUVEC_DISTRIBUTED_RING_COORDINATOR",
                    coordinator,
                    "RANK",
                    "1",
                    "WORLD_SIZE",
                    "2")))
        .containsPattern("0 +" + coordinator + " +resolves to 127.0.0.1")
        .containsPattern("1 +127.0.0.1:0 +advertised, with a free port")
        .containsPattern("any process on this machine +TCP between hosts");
  }

  @Test
  void neverJoinsAnElasticGroupButChecksItsAddress(@TempDir Path folder) throws Exception {
    Map<String, String> variables =
        Map.of(
            "NUVEC_DISTRIBUTED_ELASTIC_STORE",
            "file:" + folder,
            "NUVEC_DISTRIBUTED_RING_ADVERTISE",
            "203.0.113.0/30");

    assertThat(doctor(1, variables, "--connect"))
        .contains("no address in that block", "would become a member");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void listsTheMembersOfAnElasticGroupAndFindsADamagedRecord(@TempDir Path parent)
      throws Exception {
    String location = "file:" + parent.resolve("rosters");
    Map<String, String> variables =
        Map.of(
            "NUVEC_DISTRIBUTED_ELASTIC_STORE", location,
            "NUVEC_DISTRIBUTED_ELASTIC_MAX_SIZE", "1",
            "NUVEC_DISTRIBUTED_RING_ADVERTISE", "127.0.0.1");
    assertThat(doctor(0, variables)).contains("no group 'default' yet");
    assertThat(parent).isEmptyDirectory();

    GroupConfig config =
        GroupConfig.builder()
            .readVariables(variables::get)
            .set("elastic.member-id", "web-1")
            .build();
    try (Group member = Distributed.connect(config)) {
      assertThat(doctor(0, variables))
          .containsPattern(
              "0 +web-1 +" + member.members().get(0).address().orElseThrow() + " +listed")
          .contains("generation 1 of 'default'", "would be a spare");
    }

    RosterStore store = Stores.open(location);
    store.compareAndSet("default", store.read("default").orElseThrow().version(), "{");
    assertThat(doctor(1, variables)).contains("PROBLEM: The roster cannot be read", "is damaged");
  }

  @Test
  void findsADeviceThatIsNotThere(@TempDir Path folder) throws Exception {
    Path devices = Files.writeString(folder.resolve("d.json"), "[[null, 'nil0'], ['nil0', null]]");
    Map<String, String> variables =
        Map.of(
            "JACCL_RANK",
            "0",
            "JACCL_IBV_DEVICES",
            devices.toString(),
            "JACCL_COORDINATOR",
            "127.0.0.1:" + FreePorts.next());

    assertThat(doctor(1, variables))
        .containsPattern("jaccl +0 +2 +mesh")
        .containsPattern("1 +nil0 +not usable")
        .contains("local, free", "PROBLEM: ");
  }

  @Test
  void connectMeasuresEveryLinkFromBothEnds() throws Exception {
    List<String> command = CliJar.command("launch", "-n", "3", "--");
    command.addAll(CliJar.command("doctor", "--connect"));

    assertThat(outputOf(0, command, Map.of()).lines())
        .filteredOn(line -> line.matches("\\[\\d] +\\d +(shm|tcp) +[\\d.]+ +[\\d.]+"))
        .map(line -> line.replaceAll("\\[(\\d)] +(\\d).*", "$1$2"))
        .containsExactlyInAnyOrder("01", "02", "10", "12", "20", "21");
  }

  private static String doctor(int status, Map<String, String> variables, String... options)
      throws InterruptedException {
    List<String> command = CliJar.command("doctor");
    command.addAll(List.of(options));
    return outputOf(status, command, variables);
  }

  private static String outputOf(int status, List<String> command, Map<String, String> variables)
      throws InterruptedException {
    try (Child child = Child.start(command, variables)) {
      assertThat(child.awaitExit(LIMIT)).as(child::output).isEqualTo(status);
      return child.output();
    }
  }
}
