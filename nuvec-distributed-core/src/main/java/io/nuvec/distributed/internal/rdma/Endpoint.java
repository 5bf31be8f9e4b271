package io.nuvec.distributed.internal.rdma;

/**
 * What one end of a cable tells the other.
 *
 * @param firstPacket the number that its packets start from
 * @param token a random number that every message to this end must carry
 * @param depth what both of its queues hold, in frames
 * @param mostFrames the frames in the largest message that it can take
 */
public record Endpoint(
    int queuePair, int firstPacket, int lid, Gid gid, long token, int depth, int mostFrames) {}
