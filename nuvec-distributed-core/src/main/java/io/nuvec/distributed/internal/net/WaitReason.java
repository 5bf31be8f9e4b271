package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * What holds forming up, in three clauses without full stops.
 *
 * @param what such as {@code rank 2 could not reach rank 3 at 127.0.0.1:32326}
 * @param why such as {@code connection refused}
 * @param wayOut such as {@code Start rank 3}
 * @param missing the ranks that are known not to be there, in order
 */
public record WaitReason(String what, String why, String wayOut, List<Integer> missing) {
  public WaitReason(String what, String why, String wayOut) {
    this(what, why, wayOut, List.of());
  }

  public static WaitReason decode(Decoder in) throws ProtocolException {
    WaitReason reason = new WaitReason(in.text(), in.text(), in.text());
    List<Integer> missing = new ArrayList<>();
    for (int left = in.u16(); left > 0; left--) {
      missing.add(in.u16());
    }
    return reason.withMissing(missing);
  }

  public WaitReason withMissing(Collection<Integer> ranks) {
    return new WaitReason(what, why, wayOut, List.copyOf(ranks));
  }

  public Encoder encode(Encoder out) {
    out.text(what).text(why).text(wayOut).u16(missing.size());
    missing.forEach(out::u16);
    return out;
  }
}
