package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.rendezvous.StarMessage;
import io.nuvec.distributed.internal.util.Decoder;
import java.net.ProtocolException;
import java.util.List;

/** What a rank tells the coordinator: its last generation, and its ends of its cables. */
record Join(long previousGeneration, List<Endpoint> endpoints) {
  static Join decode(Decoder in, int cables) throws ProtocolException {
    return new Join(in.i64(), Plan.decodeEndpoints(in, cables));
  }

  byte[] encode() {
    return Plan.encodeEndpoints(StarMessage.JOIN.message().i64(previousGeneration), endpoints)
        .toBytes();
  }
}
