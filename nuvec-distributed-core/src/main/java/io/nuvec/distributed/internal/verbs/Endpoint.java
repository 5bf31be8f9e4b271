package io.nuvec.distributed.internal.verbs;

import java.nio.ByteBuffer;

/**
 * What one end of a cable tells the other.
 *
 * @param firstPacket the number that its packets start from
 * @param token a random number that every message to this end must carry
 * @param depth what both of its queues hold, in frames
 * @param mostFrames the frames in the largest message that it can take
 */
public record Endpoint(
    int queuePair, int firstPacket, int lid, Gid gid, long token, int depth, int mostFrames) {
  public static final int BYTES = 32;

  public static Endpoint read(ByteBuffer bytes) {
    return new Endpoint(
        bytes.getInt(),
        bytes.getInt(),
        bytes.getInt(),
        new Gid(bytes.getInt()),
        bytes.getLong(),
        bytes.getInt(),
        bytes.getInt());
  }

  public void write(ByteBuffer bytes) {
    bytes.putInt(queuePair).putInt(firstPacket).putInt(lid).putInt(gid.ipv4());
    bytes.putLong(token).putInt(depth).putInt(mostFrames);
  }
}
