package io.nuvec.distributed.state;

/** What all members find in the same call. Each throws it, so none needs to abort the group. */
final class Disagreement extends IllegalStateException {
  Disagreement(String message) {
    super(message);
  }
}
