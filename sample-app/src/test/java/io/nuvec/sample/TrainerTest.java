package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.nuvec.distributed.spring.GroupReadyEvent;
import io.nuvec.distributed.state.ReplicatedState;
import io.nuvec.distributed.testing.LocalRanks;
import java.util.List;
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
                  trainer.train(new GroupReadyEvent(this, group));
                  return trainer.score();
                });

    System.out.println(scores.get(0));
    assertThat(scores).containsOnly(scores.get(0));
    assertThat(scores.get(0).right()).isGreaterThanOrEqualTo(340);
    assertThat(scores.get(0).loss()).isCloseTo(0.15817f, within(0.001f));
  }
}
