package io.nuvec.distributed.internal.elastic;

import org.jspecify.annotations.Nullable;

/**
 * Counts the generations that broke at one of this process's links, though every member answered.
 * Both ends of a link count it, but only a bad host is at an end every time. So the member with the
 * most strikes is left out, and stays away for twice as long each time.
 */
final class Strikes {
  /** With so many, a member may be left out. */
  static final int LIMIT = 3;

  private static final int MOST_DOUBLINGS = 4;

  private final Rules rules;
  private int count;

  /** How the current generation broke, if at one of its links. A death may yet explain that. */
  private @Nullable String pending;

  private @Nullable JoinWaitReason leftOut;
  private long leftOutUntil;

  Strikes(Rules rules) {
    this.rules = rules;
  }

  void linkFailed(String how) {
    pending = how;
  }

  int count() {
    return pending == null ? count : count + 1;
  }

  /** A generation has lasted. */
  void clear() {
    count = 0;
  }

  void changed(Generation from, Generation to, Contact self, long now) {
    String how = pending;
    pending = null;
    if (how == null
        || !from.members().stream().allMatch(one -> one.equals(self) || to.includes(one))) {
      return;
    }
    if (to.includes(self)) {
      count++;
    } else if (count + 1 >= LIMIT) {
      count++;
      long pause = rules.soundLife() << Math.min(count - LIMIT, MOST_DOUBLINGS);
      leftOut = JoinWaitReason.leftOut(count, how, pause);
      leftOutUntil = now + pause;
    }
  }

  /** Why this process is to stay away for now; null if it need not. */
  @Nullable JoinWaitReason leftOut(long now) {
    return now < leftOutUntil ? leftOut : null;
  }
}
