package io.nuvec.distributed.spring.shard.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.spring.Instances;
import io.nuvec.distributed.spring.template.internal.Payloads;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class RehearsalTest {
  /** The application would start all the same if it failed, and only its joins would be slow. */
  @Test
  void itPlaysThroughOnBothKindsOfLinkAndLeavesNoThread() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    List<String> transports = new CopyOnWriteArrayList<>();
    Generations runtime = new Generations(GroupConfig.builder().standalone(true).build());
    Rehearsal rehearsal = new Rehearsal(runtime, new Payloads(JsonMapper.shared(), 1024));
    runtime.practise(
        rank -> {
          transports.add(rank.health().peers().get(0).transport());
          rehearsal.play(rank);
        });
    assertThat(transports).hasSize(4).startsWith("tcp+aes-gcm", "tcp+aes-gcm");
    Instances.eventually()
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread -> !before.contains(thread))
                    .extracting(Thread::getName)
                    .noneMatch(name -> name.startsWith("nuvec")));
  }
}
