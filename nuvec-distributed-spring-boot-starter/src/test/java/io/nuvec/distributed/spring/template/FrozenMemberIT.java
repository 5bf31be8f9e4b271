package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.Instances;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A frozen process holds up the answers of all, and only it is to blame. */
class FrozenMemberIT {
  static class Freezing {
    /** Rank 1 has answered by the time it is frozen, and rank 2 has not. */
    @GroupListener("nap")
    void nap(Group group) throws InterruptedException {
      System.out.println("in the listener");
      Thread.sleep(group.rank() == 2 ? 1500 : 0);
    }
  }

  @Test
  @Timeout(120)
  void timeOutsNameTheFrozenMember() throws Exception {
    List<Map<String, String>> ranks = LocalRanks.of(3).properties();
    try (Child frozen =
            Child.start(Child.java(FrozenMemberIT.class, arguments(ranks.get(1))), Map.of());
        Child slow =
            Child.start(Child.java(FrozenMemberIT.class, arguments(ranks.get(2))), Map.of());
        var own = Cluster.application(Freezing.class).run(arguments(ranks.get(0)))) {
      GroupTemplate template = own.getBean(GroupTemplate.class);
      template.invoke("nap", null);
      int lines = frozen.linesFrom(0).size();
      var underWay = template.withTimeout(Duration.ofSeconds(5)).invokeAsync("nap", null);
      Instances.eventually().until(() -> !frozen.linesFrom(lines).isEmpty());
      Thread.sleep(200);
      frozen.signal("STOP");
      var queued = template.withTimeout(Duration.ofSeconds(5)).invokeAsync("nap", null);

      for (var invocation : List.of(underWay, queued)) {
        assertThat(catchThrowable(invocation::join))
            .cause()
            .isInstanceOf(InvocationTimeoutException.class)
            .hasMessageContaining("rank 1 has been silent")
            .hasMessageNotContaining("rank 2");
      }
      frozen.signal("CONT");
      assertThat(template.invokeAll("nap", null, Object.class)).hasSize(3);
    }
  }

  private static String[] arguments(Map<String, String> properties) {
    return properties.entrySet().stream()
        .map(one -> "--" + one.getKey() + "=" + one.getValue())
        .toArray(String[]::new);
  }

  public static void main(String[] arguments) throws IOException {
    try (var context = Cluster.application(Freezing.class).run(arguments)) {
      System.in.read();
    }
  }
}
