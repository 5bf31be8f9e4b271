package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.control.Encoder;
import io.nuvec.distributed.internal.noise.CipherState;
import io.nuvec.distributed.internal.noise.Ciphers;
import io.nuvec.distributed.internal.noise.Primitives;
import io.nuvec.distributed.internal.verbs.Endpoint;
import io.nuvec.distributed.internal.verbs.Gid;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * What the coordinator tells a rank once all have joined.
 *
 * @param session the random id of this attempt
 * @param secret what the links' keys are derived from; empty unless they are sealed
 * @param farEnds the other end of each of the rank's cables
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
record Plan(long session, long generation, byte[] secret, List<Endpoint> farEnds) {
  static Plan decode(Decoder in, int cables) throws ProtocolException {
    return new Plan(in.i64(), in.i64(), in.bytes(), decodeEndpoints(in, cables));
  }

  byte[] encode() {
    Encoder out = Step.PLAN.message().i64(session).i64(generation).bytes(secret);
    return encodeEndpoints(out, farEnds);
  }

  /** Each direction of each cable has a key of its own, so no nonce is used twice under one. */
  Ciphers ciphersFor(Cable cable) {
    return new Ciphers(cipherFor(cable), cipherFor(cable.reversed()));
  }

  static byte[] encodeEndpoints(Encoder out, List<Endpoint> endpoints) {
    for (Endpoint end : endpoints) {
      out.i64(end.queuePair()).i64(end.firstPacket()).u16(end.lid()).i64(end.gid().ipv4());
      out.i64(end.token()).u16(end.depth()).u8(end.mostFrames());
    }
    return out.toBytes();
  }

  static List<Endpoint> decodeEndpoints(Decoder in, int count) throws ProtocolException {
    List<Endpoint> endpoints = new ArrayList<>();
    while (endpoints.size() < count) {
      endpoints.add(
          new Endpoint(
              (int) in.i64(),
              (int) in.i64(),
              in.u16(),
              new Gid((int) in.i64()),
              in.i64(),
              in.u16(),
              in.u8()));
    }
    return endpoints;
  }

  private CipherState cipherFor(Cable sending) {
    Encoder label = new Encoder().text("verbs link");
    label.u16(sending.rank()).u16(sending.peer()).u8(sending.index());
    return new CipherState(Primitives.hmac(secret, label.toBytes()));
  }
}
