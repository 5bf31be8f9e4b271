package io.nuvec.distributed.internal.rdma;

/**
 * How a link's memory is cut up. Both ends work it out from the same two endpoints, since on
 * Thunderbolt a send and its receive must span equally many frames.
 *
 * @param slots the messages that fit in each direction
 */
record SlotLayout(int messageBytes, int slots) {
  static final int FRAME_BYTES = 4096;

  /** Kept small, because on Thunderbolt the shortest payload costs a whole message. */
  static final int MOST_FRAMES = 8;

  static final int MOST_SLOTS = 32;
  static final int FEWEST_SLOTS = 4;

  /** The frames that we ask for in each queue, and have memory for. */
  static final int DEPTH = 128;

  /** With fewer slots than this, smaller messages keep the cable busier. */
  private static final int COMFORTABLE_SLOTS = 8;

  static SlotLayout agree(Endpoint one, Endpoint other) {
    int depth = Math.max(FEWEST_SLOTS, Math.min(DEPTH, Math.min(one.depth(), other.depth())));
    int allowed = Math.min(MOST_FRAMES, Math.min(one.mostFrames(), other.mostFrames()));
    int frames = Math.max(1, Math.min(allowed, depth / COMFORTABLE_SLOTS));
    return new SlotLayout(frames * FRAME_BYTES, Math.min(MOST_SLOTS, depth / frames));
  }

  int receiveOffset(int slot) {
    return slot * messageBytes;
  }

  int sendOffset(int slot) {
    return (slots + slot) * messageBytes;
  }
}
