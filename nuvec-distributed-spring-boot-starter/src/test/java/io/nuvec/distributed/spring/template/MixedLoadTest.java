package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.spring.Instances.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.spring.Instances;
import io.nuvec.distributed.support.Prerequisites;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;

/** {@link MixedLoad} in an elastic group whose members join, leave and crash meanwhile. */
class MixedLoadTest {
  private static final int INVOCATIONS_BETWEEN_CHANGES = 250;

  private final List<MixedLoad> loads = new ArrayList<>();

  @BeforeAll
  static void requireCi() {
    Prerequisites.requireCi("seconds of load");
  }

  @Test
  void everyInvocationEndsAsItShould(@TempDir Path folder) throws Exception {
    try (Instances instances = new Instances(folder, MixedLoad.class)) {
      MixedLoad staying = load(instances.join("a"));
      load(instances.join("b"));
      var leaver = instances.join("c");
      MixedLoad leaving = load(leaver);
      awaitMore(staying);
      assertThat(leaving.stop()).isEmpty();
      leaver.close();
      awaitMore(staying);
      assertThat(staying.outcomes)
          .as("outcomes of joins and a goodbye")
          .doesNotContainKeys("PeerFailedException", "GroupUnavailableException");

      var victim = instances.join("d");
      load(victim);
      awaitMore(staying);
      Generations.behind(victim.getBean(Group.class)).crash("injected");
      awaitMore(staying);

      for (MixedLoad load : loads) {
        assertThat(load.stop()).isEmpty();
      }
      assertThat(staying.outcomes).containsKeys("success", "cancelled", "ListenerFailedException");
    }
  }

  private MixedLoad load(ConfigurableApplicationContext instance) {
    MixedLoad load = instance.getBean(MixedLoad.class);
    loads.add(load);
    load.start(loads.size());
    return load;
  }

  private static void awaitMore(MixedLoad load) {
    int goal = load.finished.get() + INVOCATIONS_BETWEEN_CHANGES;
    eventually().until(() -> load.finished.get() >= goal);
  }
}
