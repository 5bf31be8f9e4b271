package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;

/**
 * The versions of the nuvec wire. Ranks agree on one in a trailer to their first messages of
 * forming. Version 1 neither reads nor passes on a trailer, so a message without one means 1.
 */
public final class WireVersion {
  public static final int FIRST = 1;
  public static final int NEWEST = 2;

  private WireVersion() {}

  public static Encoder append(Encoder message, int version) {
    return version == FIRST ? message : message.u16(version);
  }

  /** The version in the trailer, or {@code newest} if the sender's is newer than that. */
  public static int read(Decoder message, int newest) throws ProtocolException {
    return message.hasMore() ? Math.max(FIRST, Math.min(message.u16(), newest)) : FIRST;
  }
}
