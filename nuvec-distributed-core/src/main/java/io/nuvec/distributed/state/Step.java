package io.nuvec.distributed.state;

import io.nuvec.distributed.Group;

/** The step that a {@link StepFunction} is to compute. */
public interface Step {
  /** How many steps were applied before this one. */
  long number();

  /** The generation that computes this step. */
  Group group();

  /**
   * This rank's part of the step's batch, as indexes below {@code samples}. It may be empty.
   *
   * <p>Each epoch is a seeded shuffle in which every sample comes once, and its last batch may be
   * short. The batch is the same whatever the group's size, and on every JDK.
   *
   * @param batch how many samples all ranks take together in a step
   * @throws IllegalArgumentException unless both are 1 or more
   */
  int[] share(int samples, int batch);
}
