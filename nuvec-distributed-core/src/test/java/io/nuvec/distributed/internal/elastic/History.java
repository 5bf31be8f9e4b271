package io.nuvec.distributed.internal.elastic;

/** What a simulated application's state descends from. The protocol never sees it. */
final class History {
  final long beganAt;

  /** Whether all members of a generation that had it have closed in good order. */
  boolean ended;

  History(long beganAt) {
    this.beganAt = beganAt;
  }

  @Override
  public String toString() {
    return "the state that began at " + beganAt;
  }
}
