package io.nuvec.sample;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.spring.GroupFormedEvent;
import io.nuvec.sample.Digits.Digit;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Trains the model on this rank's share of the digits, summing gradients with the other ranks.
 * train_with_mlx.py makes the same calls in the same order, so it can be one of them.
 */
@Component
class Trainer implements DisposableBean {
  static final int STEPS = 300;

  private static final Logger log = LoggerFactory.getLogger(Trainer.class);

  /** How the finished model does, as the ranks of one generation summed it. */
  record Score(long generation, float loss, int right, int heldOut) {}

  private final Group group;
  private final Digits digits;
  private final long pauseMillis;
  private final boolean bfloat16;
  private final ExecutorService thread = Executors.newSingleThreadExecutor();
  private volatile Model model = Model.blank(0);
  private volatile @Nullable Score score;
  private long joinedGeneration;

  Trainer(
      Group group,
      Digits digits,
      @Value("${sample.pause-millis:0}") long pauseMillis,
      @Value("${sample.bfloat16:false}") boolean bfloat16) {
    this.bfloat16 = bfloat16;
    this.group = group;
    this.digits = digits;
    this.pauseMillis = pauseMillis;
  }

  Model model() {
    return model;
  }

  @Nullable Score score() {
    return score;
  }

  /** A rank that has finished joins in again too, since a newcomer needs its weights. */
  @EventListener(GroupFormedEvent.class)
  void onGroupFormed() {
    thread.execute(this::takePart);
  }

  @Override
  public void destroy() {
    thread.shutdownNow();
  }

  private void takePart() {
    try {
      // One handle for all the work. If a rank restarts it fails, where the bean would move on and
      // sum our step 100 with that rank's step 0.
      Group ranks = group.current(Duration.ZERO);
      if (ranks.generation() > joinedGeneration) {
        joinedGeneration = ranks.generation();
        resync(ranks);
        train(ranks);
        evaluate(ranks);
      }
    } catch (DistributedException e) {
      log.info("paused at step {} until the group forms again: {}", model.step(), e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Takes the model of the rank that has come furthest. */
  private void resync(Group ranks) {
    int[] steps = new int[ranks.size()];
    ranks.allGather(TypedBuffer.of(new int[] {model.step()}), TypedBuffer.of(steps));
    int furthest = 0;
    for (int rank = 1; rank < steps.length; rank++) {
      furthest = steps[rank] > steps[furthest] ? rank : furthest;
    }
    if (steps[furthest] > 0) {
      // A failed call leaves its buffer undefined, so even the sender uses scratch.
      Model scratch = furthest == ranks.rank() ? model.copy() : Model.blank(steps[furthest]);
      ranks.broadcast(TypedBuffer.of(scratch.weights()), furthest);
      ranks.broadcast(TypedBuffer.of(scratch.losses()), furthest);
      model = scratch;
      log.info("resuming from step {} of rank {}", model.step(), furthest);
    }
  }

  private void train(Group ranks) throws InterruptedException {
    // Dealt anew in each generation, since an elastic group changes its size and its ranks.
    List<Digit> share = Digits.share(digits.training(), ranks);
    log.info(
        "generation {}: rank {} of {} has {} digits",
        ranks.generation(),
        ranks.rank(),
        ranks.size(),
        share.size());
    while (model.step() < STEPS) {
      float[] sums = model.gradientAndLoss(share);
      if (bfloat16) {
        ranks.allSumFused(List.of(TypedBuffer.of(sums)), DType.BFLOAT16);
      } else {
        ranks.allSum(sums);
      }
      model = model.next(sums, digits.training().size());
      if (model.step() % 50 == 0) {
        log.info(
            "step {} of {}: loss {}", model.step(), STEPS, rounded(meanLoss(sums[Model.LOSS])));
      }
      Thread.sleep(pauseMillis);
    }
  }

  private void evaluate(Group ranks) {
    float loss = model.gradientAndLoss(Digits.share(digits.training(), ranks))[Model.LOSS];
    long right =
        Digits.share(digits.heldOut(), ranks).stream()
            .filter(digit -> model.classify(digit.pixels()) == digit.label())
            .count();
    float[] sums = {loss, (float) right};
    ranks.allSum(sums);
    Score summed =
        new Score(ranks.generation(), meanLoss(sums[0]), (int) sums[1], digits.heldOut().size());
    score = summed;
    log.info(
        "trained: loss {}, {} of {} held-out digits right",
        rounded(summed.loss()),
        summed.right(),
        summed.heldOut());
  }

  private float meanLoss(float sum) {
    return sum / digits.training().size();
  }

  private static String rounded(float loss) {
    return String.format(Locale.ROOT, "%.5f", loss);
  }
}
