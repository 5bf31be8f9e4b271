package io.nuvec.distributed.internal.rdma;

import java.lang.ref.Reference;

/** The memory of one link's messages, registered with a device under a key. */
record Region(NativeBlock memory, int localKey) {
  static final int BYTES = 2 * SlotLayout.DEPTH * SlotLayout.FRAME_BYTES;

  /** Apple's driver keeps only the low 32 bits of an address. */
  static final long ADDRESS_WRAP = 1L << Integer.SIZE;

  /** Apple's page size, a multiple of the others'. */
  private static final int PAGE_BYTES = 16 * 1024;

  /** Page-aligned memory that crosses no multiple of {@code boundary}. */
  static NativeBlock allocate(long boundary) {
    NativeBlock block = new NativeBlock(BYTES, PAGE_BYTES);
    if (block.address / boundary == (block.address + BYTES - 1) / boundary) {
      return block;
    }
    try {
      return allocate(boundary);
    } finally {
      // Or the next attempt could get the same address.
      Reference.reachabilityFence(block);
    }
  }
}
