package io.nuvec.sample;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;

/**
 * What takes the place of {@code ReplicatedState} beside train_with_mlx.py, which makes the same
 * calls.
 */
final class MlxRing {
  private MlxRing() {}

  static boolean is(Group ranks) {
    return "mlx".equals(ranks.health().details().get("wire"));
  }

  /** The model of the rank that has come furthest. */
  static Model furthest(Group ranks, Model own) {
    int[] steps = new int[ranks.size()];
    ranks.allGather(TypedBuffer.of(new int[] {own.step()}), TypedBuffer.of(steps));
    int source = 0;
    for (int rank = 1; rank < steps.length; rank++) {
      source = steps[rank] > steps[source] ? rank : source;
    }
    if (steps[source] == 0) {
      return own;
    }
    // A failed call leaves its buffer undefined, so even the source sends a copy.
    Model copy = source == ranks.rank() ? own.copy() : Model.blank(steps[source]);
    ranks.broadcast(TypedBuffer.of(copy.weights()), source);
    ranks.broadcast(TypedBuffer.of(copy.losses()), source);
    return copy;
  }
}
