package io.nuvec.distributed.state;

/** One step of the work, in two halves, so that a failure never leaves the state half changed. */
@FunctionalInterface
public interface StepFunction {
  /**
   * Works out a step, with any calls on {@link Step#group}, and leaves the state unchanged. After a
   * failure it may run again for the same step, in a group of another size.
   *
   * @return what applies the step to the state. It makes no calls, and does the same on every rank.
   */
  Runnable compute(Step step) throws Exception;
}
