package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.net.WireVersion;
import io.nuvec.distributed.internal.rendezvous.StarMessage;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.List;

/** What a rank tells the coordinator: its last generation, its ends of its cables, and its wire. */
record Join(long previousGeneration, List<Endpoint> endpoints, int newestVersion) {
  static Join decode(Decoder in, int cables) throws ProtocolException {
    return new Join(
        in.i64(), Plan.decodeEndpoints(in, cables), WireVersion.read(in, WireVersion.NEWEST));
  }

  byte[] encode() {
    Encoder out =
        Plan.encodeEndpoints(StarMessage.JOIN.message().i64(previousGeneration), endpoints);
    return WireVersion.append(out, newestVersion).toBytes();
  }
}
