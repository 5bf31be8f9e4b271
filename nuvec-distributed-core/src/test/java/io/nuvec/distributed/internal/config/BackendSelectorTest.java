package io.nuvec.distributed.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.internal.config.Selection.Chosen;
import io.nuvec.distributed.internal.config.Selection.NotSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackendSelectorTest {
  @TempDir Path folder;

  private final Map<String, String> yaml = new HashMap<>();
  private final Map<String, String> variables = new HashMap<>();
  private String hostName = "elsewhere";

  @Test
  void anyTakesTheRingElseJaccl() throws IOException {
    variables.put("MLX_RANK", "1");
    setJacclFiles();
    assertThat(chosen(Backend.ANY).backend()).isEqualTo(Backend.JACCL);

    setHostfile("['a:1', 'b:1']");
    assertThat(chosen(Backend.ANY).backend()).isEqualTo(Backend.RING);
    assertThat(chosen(Backend.JACCL).backend()).isEqualTo(Backend.JACCL);
  }

  @Test
  void strictNamesWhatEachBackendTriedLacks() {
    variables.put("MLX_JACCL_COORDINATOR", "a:1");

    assertThatThrownBy(() -> select(true, Backend.ANY))
        .hasMessageContainingAll("MLX_RANK", "MLX_HOSTFILE", "JACCL_RANK", "MLX_IBV_DEVICES")
        .hasMessageNotContaining("COORDINATOR");
    assertThatThrownBy(() -> select(true, Backend.RING)).hasMessageNotContaining("JACCL");
  }

  @ParameterizedTest
  @CsvSource({
    "PATH, /bin, false",
    "SLURM_PROCID, 0, false",
    "MLX_RANK, 0, true",
    "JACCL_RANK, 0, true",
    "MLX_HOSTFILE, absent.json, true",
    "JACCL_IBV_DEVICES, absent.json, true"
  })
  void someVariablesDeserveAWarning(String name, String value, boolean warn) {
    variables.put(name, value);

    assertThat(((NotSet) select(false, Backend.ANY)).partlySet()).isEqualTo(warn);
  }

  @Test
  void severalProcessesWithoutHostsDeserveAWarning() {
    variables.putAll(Map.of("OMPI_COMM_WORLD_RANK", "0", "OMPI_COMM_WORLD_SIZE", "2"));

    assertThat(((NotSet) select(false, Backend.ANY)).partlySet()).isTrue();
  }

  @Test
  void brokenRingIsAnErrorEvenIfJacclIsSet() throws IOException {
    setJacclFiles();
    variables.putAll(Map.of("MLX_RANK", "0", "MLX_HOSTFILE", "absent.json"));

    assertThatThrownBy(() -> select(false, Backend.ANY))
        .hasMessageContaining("'absent.json' (from MLX_HOSTFILE)");
  }

  @Test
  void ranksRiseInStrength() throws IOException {
    setJacclFiles();
    yaml.put("nuvec.distributed.ring.hosts", "a:{1..3}");
    variables.put("SLURM_PROCID", "2");
    assertRanks(2, 2);
    yaml.put("nuvec.distributed.rank", "0");
    assertRanks(0, 0);
    variables.put("MLX_RANK", "1");
    assertRanks(1, 1);
    variables.put("JACCL_RANK", "2");
    assertRanks(1, 2);
    variables.put("NUVEC_DISTRIBUTED_RANK", "0");
    assertRanks(0, 0);
  }

  @Test
  void strongerSourceChoosesBetweenHostsAndHostfile() throws IOException {
    yaml.put("nuvec.distributed.ring.hosts", "a:{1..3}");
    variables.put("MLX_RANK", "0");
    setHostfile("['a:1', 'b:1']");
    assertThat(chosen(Backend.RING).layout().size()).isEqualTo(2);

    variables.put("NUVEC_DISTRIBUTED_RING_HOSTS", "a:{1..4}");
    assertThat(chosen(Backend.RING).layout().size()).isEqualTo(4);

    variables.put("NUVEC_DISTRIBUTED_RING_HOSTFILE", "other.json");
    assertThatThrownBy(() -> select(false, Backend.RING))
        .hasMessageContaining("only one of the two");
  }

  @Test
  void jacclVariablesGoBeforeMlxOnesAndAnyValuePrefersTheRing() throws IOException {
    setJacclFiles();
    variables.putAll(Map.of("MLX_RANK", "0", "JACCL_COORDINATOR", "b:2", "MLX_JACCL_RING", "0"));

    JacclLayout layout = (JacclLayout) chosen(Backend.JACCL).layout();
    assertThat(layout.coordinator()).hasToString("b:2");
    assertThat(layout.mesh()).isFalse();

    variables.put("NUVEC_DISTRIBUTED_JACCL_PREFER_RING", "0");
    assertThat(((JacclLayout) chosen(Backend.JACCL).layout()).mesh()).isTrue();
  }

  @Test
  void jacclRefusesWhatItCannotDo() throws IOException {
    setJacclFiles();
    variables.putAll(Map.of("MLX_RANK", "1", "JACCL_COORDINATOR", "0.0.0.0:1"));
    assertThatThrownBy(() -> select(false, Backend.ANY)).hasMessageContaining("cannot dial");

    yaml.put("nuvec.distributed.wire", "mlx");
    assertThatThrownBy(() -> select(false, Backend.ANY)).hasMessageContaining("use the ring");
  }

  @Test
  void innermostLauncherGivesTheRank() throws IOException {
    setHostfile("['a:1', 'b:1', 'c:1']");
    int rank = 0;
    for (String name :
        new String[] {"JOB_COMPLETION_INDEX", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK"}) {
      variables.put(name, Integer.toString(rank));
      assertThat(chosen(Backend.ANY).layout().rank()).isEqualTo(rank++);
      assertThat(chosen(Backend.ANY).reason()).contains(name);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "RANK=1 WORLD_SIZE=3, RANK",
    "PMI_RANK=1 PMI_SIZE=3 SLURM_PROCID=0, PMI_RANK",
    "RANK=1 WORLD_SIZE=3 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1, RANK",
    "RANK=1 WORLD_SIZE=3 LOCAL_RANK=1 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1, RANK",
    "RANK=0 WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3, OMPI_COMM_WORLD_RANK",
    "RANK=0 PMI_RANK=0 SLURM_PROCID=1, SLURM_PROCID",
    "RANK=captain WORLD_SIZE=3 JOB_COMPLETION_INDEX=1, JOB_COMPLETION_INDEX"
  })
  void torchrunAndMpichGiveTheRankWhereBothTheirVariablesAreSet(String environment, String origin) {
    for (String variable : environment.split(" ", -1)) {
      variables.put(variable.replaceAll("=.*", ""), variable.replaceAll(".*=", ""));
    }
    yaml.put("nuvec.distributed.ring.hosts", "a:{1..3}");

    assertThat(chosen(Backend.ANY).reason()).contains("rank is '1' (from " + origin + ")");
  }

  @ParameterizedTest
  @CsvSource({"RANK, WORLD_SIZE", "PMI_RANK, PMI_SIZE"})
  void severalOfTheirProcessesWithoutHostsDeserveAWarningToo(String rank, String size) {
    variables.put(rank, "0");
    assertThat(((NotSet) select(false, Backend.ANY)).partlySet()).isFalse();
    variables.put(size, "2");
    assertThat(((NotSet) select(false, Backend.ANY)).partlySet()).isTrue();
  }

  @Test
  void launcherMustStartOneProcessForEachRank() {
    yaml.put("nuvec.distributed.ring.hosts", "a:{1..3}");
    variables.putAll(Map.of("OMPI_COMM_WORLD_RANK", "0", "OMPI_COMM_WORLD_SIZE", "2"));

    assertThatThrownBy(() -> select(false, Backend.ANY))
        .hasMessageContaining("is 3, but OMPI_COMM_WORLD_SIZE is '2'");
  }

  @ParameterizedTest
  @CsvSource({
    "app-{0..11}.app:1, app-1, 1", "app-{0..11}.app:1, APP-11.app.default.svc, 11",
    "a:1 b:1, b.example.org, 1", "a.east:1 a.west:1, a.west, 1"
  })
  void hostNameGivesTheRank(String hosts, String name, int rank) {
    yaml.put("nuvec.distributed.ring.hosts", hosts);
    hostName = name;

    assertThat(chosen(Backend.ANY).layout().rank()).isEqualTo(rank);
  }

  @ParameterizedTest
  @CsvSource({
    "a:1 b:1, c, no entry bears",
    "a:1 a:2, a, 'ranks [0, 1] all bear'",
    "10.0.0.1:1 b:1, 10, no entry"
  })
  void hostsWithNoRankAreAnError(String hosts, String name, String cause) {
    yaml.put("nuvec.distributed.ring.hosts", hosts);
    hostName = name;

    assertThatThrownBy(() -> select(false, Backend.ANY))
        .hasMessageContainingAll(cause, "'" + name + "'", "Set nuvec.distributed.rank");
  }

  @ParameterizedTest
  @CsvSource({
    "0.0.0.0, 0.0.0.0:5",
    "0.0.0.0:7, 0.0.0.0:7",
    "::, [::]:5",
    "[::], [::]:5",
    "[::1]:7, [::1]:7",
    "Node:0, node:5"
  })
  void listenReplacesTheHostAndPerhapsThePort(String listen, String bound) {
    yaml.put("nuvec.distributed.ring.hosts", "a:5 b:6");
    variables.putAll(Map.of("MLX_RANK", "0", "NUVEC_DISTRIBUTED_RING_LISTEN", listen));

    RingLayout layout = (RingLayout) chosen(Backend.ANY).layout();
    assertThat(layout.listenAddresses()).singleElement().hasToString(bound);
    assertThat(layout.hosts()).hasToString("[[a:5], [b:6]]");
  }

  @Test
  void listenMustLeaveEachAddressItsOwnSocket() throws IOException {
    setHostfile("[['a:1', 'b:2'], ['c:1', 'd:1']]");
    variables.putAll(Map.of("MLX_RANK", "0", "NUVEC_DISTRIBUTED_RING_LISTEN", "0.0.0.0"));
    assertThat(((RingLayout) chosen(Backend.ANY).layout()).listenAddresses())
        .hasToString("[0.0.0.0:1, 0.0.0.0:2]");

    variables.put("MLX_RANK", "1");
    assertThatThrownBy(() -> select(false, Backend.ANY))
        .hasMessageContainingAll("ring.listen is '0.0.0.0'", "[c:1, d:1]", "different ports");
  }

  @Test
  void gidIndexIsOptional() throws IOException {
    setJacclFiles();
    variables.put("MLX_RANK", "0");
    assertThat(((JacclLayout) chosen(Backend.ANY).layout()).gidIndex()).isEmpty();

    variables.put("NUVEC_DISTRIBUTED_JACCL_GID_INDEX", "3");
    assertThat(((JacclLayout) chosen(Backend.ANY).layout()).gidIndex()).hasValue(3);
  }

  private void assertRanks(int ring, int jaccl) {
    assertThat(chosen(Backend.RING).layout().rank()).isEqualTo(ring);
    assertThat(chosen(Backend.JACCL).layout().rank()).isEqualTo(jaccl);
  }

  private void setHostfile(String text) throws IOException {
    variables.put("MLX_HOSTFILE", Files.writeString(folder.resolve("hosts"), text).toString());
  }

  private void setJacclFiles() throws IOException {
    String mesh = "[[null, 'a', 'b'], ['a', null, 'b'], ['a', 'b', null]]";
    variables.put("MLX_IBV_DEVICES", Files.writeString(folder.resolve("devices"), mesh).toString());
    variables.put("MLX_JACCL_COORDINATOR", "a:1");
  }

  private Chosen chosen(Backend wanted) {
    return (Chosen) select(false, wanted);
  }

  private Selection select(boolean strict, Backend wanted) {
    RawSettings raw = new RawSettings();
    raw.read("application.yml", yaml::get);
    raw.readVariables(variables::get);
    return new BackendSelector(raw, () -> hostName).select(strict, wanted);
  }
}
