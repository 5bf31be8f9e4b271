package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.support.Child;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NativeAccessTest {
  @Test
  void aJvmThatDeniesItIsToldTheFlagEveryTime() throws Exception {
    List<String> command = Child.java(LoadsTwice.class);
    command.set(0, Child.java25().toString());
    command.add(1, "--illegal-native-access=deny");

    try (Child child = Child.start(command, Map.of())) {
      assertThat(child.awaitExit(Duration.ofSeconds(30))).as(child::output).isZero();
      assertThat(child.linesFrom(0))
          .hasSize(2)
          .allSatisfy(
              line ->
                  assertThat(line)
                      .contains("--enable-native-access=ALL-UNNAMED")
                      .doesNotContain("class path"));
    }
  }

  static final class LoadsTwice {
    public static void main(String[] arguments) {
      System.out.println(catchThrowable(Verbs::system));
      System.out.println(catchThrowable(Verbs::system));
    }
  }
}
