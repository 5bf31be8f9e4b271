package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;

/**
 * Why an attempt at forming a communicator is off.
 *
 * @param member the rank in the roster that gave up first
 * @param forGood whether another attempt would only fail again
 */
public record GiveUp(int member, String why, boolean forGood) {
  static GiveUp decode(Decoder in, int size) throws ProtocolException {
    return new GiveUp(in.rank(size), in.text(), in.flag());
  }

  byte[] encode() {
    return new Encoder().u16(member).text(why).flag(forGood).toBytes();
  }
}
