package io.nuvec.sample;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.spring.GroupReadyEvent;
import io.nuvec.distributed.state.ReplicatedState;
import io.nuvec.distributed.state.Step;
import io.nuvec.sample.Digits.Digit;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Trains the model with the other ranks. {@link ReplicatedState} sees to those that come and go.
 */
@Component
class Trainer {
  static final int STEPS = 300;

  private static final Logger log = LoggerFactory.getLogger(Trainer.class);

  /** How the finished model does. */
  record Score(float loss, int right, int heldOut) {}

  private final Group group;
  private final ReplicatedState state;
  private final CurrentModel model;
  private final Digits digits;
  private final long pauseMillis;
  private final boolean bfloat16;
  private volatile @Nullable Score score;

  Trainer(
      Group group,
      ReplicatedState state,
      CurrentModel model,
      Digits digits,
      @Value("${sample.pause-millis:0}") long pauseMillis,
      @Value("${sample.bfloat16:false}") boolean bfloat16) {
    this.group = group;
    this.state = state;
    this.model = model;
    this.digits = digits;
    this.pauseMillis = pauseMillis;
    this.bfloat16 = bfloat16;
  }

  Model model() {
    return model.get();
  }

  @Nullable Score score() {
    return score;
  }

  /**
   * This event has a thread of its own. A rank that has finished runs again, since a newcomer needs
   * its model.
   */
  @EventListener
  void train(GroupReadyEvent event) throws InterruptedException {
    if (MlxRing.is(event.getGroup())) {
      trainBesideMlx(event.getGroup());
    } else {
      state.run(group, STEPS, this::compute);
    }
    evaluate();
  }

  private Runnable compute(Step step) throws InterruptedException {
    List<Digit> all = digits.training();
    return compute(
        step.group(),
        Arrays.stream(step.share(all.size(), all.size())).mapToObj(all::get).toList());
  }

  /** Sums the gradients of all ranks' digits, and returns what applies them. */
  private Runnable compute(Group ranks, List<Digit> share) throws InterruptedException {
    Thread.sleep(pauseMillis);
    float[] sums = model().gradientAndLoss(share);
    if (bfloat16) {
      ranks.allSumFused(List.of(TypedBuffer.of(sums)), DType.BFLOAT16);
    } else {
      ranks.allSum(sums);
    }
    return () -> {
      model.set(model().next(sums, digits.training().size()));
      if (model().step() % 50 == 0) {
        log.info("step {} of {}: loss {}", model().step(), STEPS, rounded(meanLoss(sums)));
      }
    };
  }

  private void trainBesideMlx(Group ranks) throws InterruptedException {
    model.set(MlxRing.furthest(ranks, model()));
    while (model().step() < STEPS) {
      compute(ranks, digits.part(ranks.rank(), ranks.size())).run();
    }
  }

  private void evaluate() {
    Model trained = model();
    float loss = meanLoss(trained.gradientAndLoss(digits.training()));
    int right =
        (int)
            digits.heldOut().stream()
                .filter(digit -> trained.classify(digit.pixels()) == digit.label())
                .count();
    score = new Score(loss, right, digits.heldOut().size());
    log.info(
        "trained: loss {}, {} of {} held-out digits right",
        rounded(loss),
        right,
        digits.heldOut().size());
  }

  private float meanLoss(float[] sums) {
    return sums[Model.LOSS] / digits.training().size();
  }

  private static String rounded(float loss) {
    return String.format(Locale.ROOT, "%.5f", loss);
  }
}
