package io.nuvec.distributed.internal.rdma;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class VerbsProbeTest {
  private static final Duration LIMIT = Duration.ofMinutes(1);

  @Test
  void theInstalledHeaderConfirmsEverySizeOffsetAndConstant(@TempDir Path folder) throws Exception {
    Prerequisites.require(hasHeader(), "needs cc and infiniband/verbs.h (Debian: libibverbs-dev)");
    String probe = folder.resolve("probe").toString();
    run("cc", "-o", probe, "src/test/c/verbs-probe.c");

    Map<String, Integer> header =
        run(probe)
            .lines()
            .map(line -> line.split(" ", 2))
            .collect(toMap(words -> words[0], words -> Integer.parseInt(words[1])));

    Map<String, Integer> ours = new HashMap<>();
    for (Field field : Abi.class.getDeclaredFields()) {
      if (!field.isSynthetic()) {
        ours.put(field.getName(), field.getInt(null));
      }
    }
    int room = ours.remove("STRUCT_ROOM");
    for (String size : List.of("PORT_ATTR_SIZE", "INIT_ATTR_SIZE", "ATTR_SIZE", "GID_ENTRY_SIZE")) {
      if (header.containsKey(size)) {
        assertThat(header.remove(size)).as(size).isBetween(ours.remove(size), room);
      }
    }
    if (OS.MAC.isCurrentOs()) {
      ours.keySet().removeAll(Set.of("GID_ENTRY_SIZE", "GID_ENTRY_TYPE", "IBV_GID_TYPE_ROCE_V2"));
    }
    assertThat(header).isNotEmpty().containsExactlyInAnyOrderEntriesOf(ours);
  }

  private static boolean hasHeader() throws InterruptedException {
    List<String> command =
        List.of("cc", "-fsyntax-only", "-include", "infiniband/verbs.h", "-xc", "/dev/null");
    try (Child compiler = Child.start(command, Map.of())) {
      return compiler.awaitExit(LIMIT) == 0;
    } catch (UncheckedIOException noCompiler) {
      return false;
    }
  }

  private static String run(String... command) throws InterruptedException {
    try (Child child = Child.start(List.of(command), Map.of())) {
      assertThat(child.awaitExit(LIMIT)).as(child::output).isZero();
      return child.output();
    }
  }
}
