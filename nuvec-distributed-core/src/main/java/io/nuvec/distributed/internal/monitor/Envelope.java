package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A message for one member, which others relay if there is no control connection between the two.
 * Messages from one member to another arrive in order.
 *
 * @param subject the communicator's id for {@code JOIN} and {@code OPEN}, and else its session
 * @param hopsLeft ends the travels of a message whose receiver has gone
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
record Envelope(int from, int to, int hopsLeft, Kind kind, long subject, byte[] content) {
  static final int CODE = 32;
  private static final int HOPS_OFFSET = 5;

  static boolean isOne(byte[] message) {
    return message.length > 0 && message[0] == CODE;
  }

  static Envelope decode(Decoder in, int size) throws ProtocolException {
    in.u8();
    return new Envelope(
        in.rank(size), in.rank(size), in.u16(), in.kindOr(Kind.UNKNOWN), in.i64(), in.bytes());
  }

  byte[] encode() {
    Encoder out = new Encoder().u8(CODE).u16(from).u16(to).u16(hopsLeft);
    return out.choice(kind).i64(subject).bytes(content).toBytes();
  }

  /** The message to pass on. It is a copy, so that what a later release has added stays. */
  byte[] afterHop(byte[] message) {
    byte[] next = message.clone();
    ByteBuffer.wrap(next)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putChar(HOPS_OFFSET, (char) (hopsLeft - 1));
    return next;
  }

  /** Their order is part of the wire format. */
  enum Kind {
    /** To the leader: the sender wants to open this communicator, or no longer does. */
    JOIN,
    /** From the leader: all its ranks want to, and this is the attempt's session. */
    OPEN,
    /** A step of linking. */
    STEP,
    /** The attempt is off, and why. */
    GIVE_UP,
    /** A {@link Notice} of a formed communicator. */
    NOTICE,
    /** The receiver's last notice has arrived. */
    HANG_UP,
    /** Of a later release. It is relayed, and its receiver skips it. */
    UNKNOWN
  }
}
