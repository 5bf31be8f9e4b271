package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;

/**
 * What holds forming up, in three clauses without full stops.
 *
 * @param what such as {@code rank 2 could not reach rank 3 at 127.0.0.1:32326}
 * @param why such as {@code connection refused}
 * @param wayOut such as {@code Start rank 3}
 */
public record WaitReason(String what, String why, String wayOut) {
  public static WaitReason decode(Decoder in) throws ProtocolException {
    return new WaitReason(in.text(), in.text(), in.text());
  }

  public Encoder encode(Encoder out) {
    return out.text(what).text(why).text(wayOut);
  }
}
