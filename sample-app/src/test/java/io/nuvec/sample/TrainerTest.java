package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.spring.GroupFormedEvent;
import io.nuvec.distributed.state.ReplicatedState;
import io.nuvec.distributed.testing.LocalRanks;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;

class TrainerTest {
  @Test
  void gradientsThatTravelAsBfloat16TrainAsWell() throws Exception {
    Digits digits = new Digits();

    List<Trainer.Score> scores =
        LocalRanks.of(3)
            .call(
                group -> {
                  CurrentModel model = new CurrentModel();
                  ReplicatedState state = ReplicatedState.builder().add("model", model).build();
                  Trainer trainer =
                      new Trainer(group, state, model, digits, 0, /* bfloat16= */ true);
                  try {
                    trainer.onGroupFormed(new GroupFormedEvent(this, group));
                    return await().atMost(App.PATIENCE).until(trainer::score, Objects::nonNull);
                  } finally {
                    trainer.destroy();
                  }
                });

    System.out.println(scores.get(0));
    assertThat(scores).containsOnly(scores.get(0));
    assertThat(scores.get(0).right()).isGreaterThanOrEqualTo(340);
    assertThat(scores.get(0).loss()).isCloseTo(0.15817f, within(0.001f));
  }
}
