package io.nuvec.distributed.internal.elastic;

/**
 * A group's settings, and the intervals that follow from them. All times are in milliseconds.
 *
 * @param timeout the limit on a member's silence, and the length of the lease
 */
record Rules(int minSize, int maxSize, long joinDelay, long timeout) {
  /** How long a process has to answer a ping, once something is known to be wrong. */
  long patience() {
    return Math.min(timeout, 2000);
  }

  /** Between two tries of a message. */
  long retry() {
    return patience() / 8;
  }

  /** How much longer each rank waits than the one before it, so that the senior acts first. */
  long stagger() {
    return patience() / 20;
  }

  /** Between two reads of the store by those who watch it most closely. */
  long poll() {
    return Math.min(timeout / 3, 1000);
  }

  long renewal() {
    return timeout / 3;
  }

  /** Lineages that began within this of each other may meet in either order. */
  long sameAge() {
    return patience() / 4;
  }

  /** A generation that lasts this long has working links, as a silent one ends it sooner. */
  long soundLife() {
    return 2 * timeout;
  }

  /** After this, a request to the store is given up, and another may be made. */
  long storeLimit() {
    return Math.max(timeout, 10_000);
  }
}
