package io.nuvec.distributed.state;

import static io.nuvec.distributed.state.Members.assertUndisturbed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.testing.LocalMembers;
import io.nuvec.distributed.testing.LocalRanks;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A member never waits for ever for those that may not come. */
@MostlyWaits
@Timeout(60)
class PatienceTest {
  @Test
  void aLatecomerWithTheLastCheckpointEndsThoughTheOthersAreIdle(@TempDir Path folder) {
    try (LocalMembers members = LocalRanks.of(1).elastic()) {
      new Model(folder, 100).run(members.members().get(0), 10);

      Model latecomer = new Model(folder, 100).run(members.add(), 10);

      assertUndisturbed(10, latecomer);
      assertThat(latecomer.computed).isEmpty();
    }
  }

  @Test
  void withNoWholeCopyLeftTheRunFails() {
    Model model = Model.at(5);
    Runnable broken =
        () -> {
          throw new ArithmeticException();
        };
    assertThatThrownBy(() -> model.state.run(Distributed.single(), 6, step -> broken))
        .isInstanceOf(ArithmeticException.class);

    assertThatIllegalStateException()
        .isThrownBy(() -> model.runAlone(6))
        .withMessageContaining("no whole copy");
  }
}
