package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;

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
  static Endpoint decode(Decoder in) throws ProtocolException {
    return new Endpoint(
        (int) in.i64(),
        (int) in.i64(),
        in.u16(),
        new Gid((int) in.i64()),
        in.i64(),
        in.u16(),
        in.u8());
  }

  void encode(Encoder out) {
    out.i64(queuePair)
        .i64(firstPacket)
        .u16(lid)
        .i64(gid.ipv4())
        .i64(token)
        .u16(depth)
        .u8(mostFrames);
  }
}
