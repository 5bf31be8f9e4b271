package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.net.CipherState;
import io.nuvec.distributed.internal.net.Ciphers;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * What rank 0 tells a rank, once it has every rank's ends of its cables.
 *
 * @param secret what the links' keys are derived from; empty unless they are encrypted
 * @param farEnds the other end of each of the rank's cables
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
record Plan(byte[] secret, List<Endpoint> farEnds) {
  private static final int SECRET_BYTES = 32;

  /** Each rank's plan, from each rank's endpoints, both in rank order. */
  static List<byte[]> forAll(JacclLayout layout, List<Decoder> proposals, boolean encrypted)
      throws ProtocolException {
    Map<Cable, Endpoint> ends = new HashMap<>();
    for (int rank = 0; rank < layout.size(); rank++) {
      for (Cable cable : Cable.of(layout, rank)) {
        ends.put(cable, Endpoint.decode(proposals.get(rank)));
      }
    }
    byte[] secret = Primitives.randomBytes(encrypted ? SECRET_BYTES : 0);
    List<byte[]> plans = new ArrayList<>();
    for (int rank = 0; rank < layout.size(); rank++) {
      Encoder plan = new Encoder().bytes(secret);
      for (Cable cable : Cable.of(layout, rank)) {
        Objects.requireNonNull(ends.get(cable.reversed())).encode(plan);
      }
      plans.add(plan.toBytes());
    }
    return plans;
  }

  static Plan decode(Decoder in, int cables) throws ProtocolException {
    Plan plan = new Plan(in.bytes(), new ArrayList<>());
    while (plan.farEnds.size() < cables) {
      plan.farEnds.add(Endpoint.decode(in));
    }
    return plan;
  }

  /** Each direction of each cable has a key of its own, so no nonce is used twice under one. */
  Ciphers ciphersFor(Cable cable) {
    return new Ciphers(cipherFor(cable), cipherFor(cable.reversed()));
  }

  private CipherState cipherFor(Cable sending) {
    Encoder label = new Encoder().text("verbs link");
    label.u16(sending.rank()).u16(sending.peer()).u8(sending.index());
    return new CipherState(Primitives.hmac(secret, label.toBytes()));
  }
}
