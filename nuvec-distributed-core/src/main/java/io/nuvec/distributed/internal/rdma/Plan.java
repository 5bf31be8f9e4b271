package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.CipherState;
import io.nuvec.distributed.internal.net.Ciphers;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.rendezvous.StarMessage;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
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
  private static final int SECRET_BYTES = 32;

  /** Each rank's plan, from each rank's join, both in rank order. */
  static List<byte[]> forAll(JacclLayout layout, List<Decoder> messages, boolean sealed)
      throws ProtocolException {
    List<Join> joins = new ArrayList<>();
    for (Decoder message : messages) {
      joins.add(Join.decode(message, Cable.of(layout, joins.size()).size()));
    }
    long session = Roster.newSession();
    long highest = joins.stream().mapToLong(Join::previousGeneration).max().orElseThrow();

    byte[] secret = Primitives.randomBytes(sealed ? SECRET_BYTES : 0);
    List<byte[]> plans = new ArrayList<>();
    for (int rank = 0; rank < layout.size(); rank++) {
      List<Endpoint> farEnds = new ArrayList<>();
      for (Cable cable : Cable.of(layout, rank)) {
        int index = Cable.of(layout, cable.peer()).indexOf(cable.reversed());
        farEnds.add(joins.get(cable.peer()).endpoints().get(index));
      }
      plans.add(new Plan(session, Roster.generationAfter(highest), secret, farEnds).encode());
    }
    return plans;
  }

  static Plan decode(Decoder in, int cables) throws ProtocolException {
    return new Plan(in.i64(), in.i64(), in.bytes(), decodeEndpoints(in, cables));
  }

  byte[] encode() {
    Encoder out = StarMessage.PLAN.message().i64(session).i64(generation).bytes(secret);
    return encodeEndpoints(out, farEnds).toBytes();
  }

  /** Each direction of each cable has a key of its own, so no nonce is used twice under one. */
  Ciphers ciphersFor(Cable cable) {
    return new Ciphers(cipherFor(cable), cipherFor(cable.reversed()));
  }

  static Encoder encodeEndpoints(Encoder out, List<Endpoint> endpoints) {
    for (Endpoint end : endpoints) {
      out.i64(end.queuePair()).i64(end.firstPacket()).u16(end.lid()).i64(end.gid().ipv4());
      out.i64(end.token()).u16(end.depth()).u8(end.mostFrames());
    }
    return out;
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
