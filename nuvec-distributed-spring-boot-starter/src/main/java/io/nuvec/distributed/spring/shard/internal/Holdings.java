package io.nuvec.distributed.spring.shard.internal;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.BitSet;

/**
 * What a member tells the others of its copies. The sets hold shard numbers, and never change.
 *
 * @param count its number of shards. Only members with the same count share shards.
 * @param copies how many of each it asks for
 * @param leaving whether it waits to shut down
 * @param failedUpdates shards whose update has failed at this member, so that all are to load them
 *     again
 * @param failure why it could not load some shard, or nothing
 */
record Holdings(
    int count,
    int copies,
    boolean leaving,
    BitSet ready,
    BitSet loading,
    BitSet failedUpdates,
    String failure) {
  static Holdings decode(Decoder in) throws ProtocolException {
    return new Holdings(
        in.u16(),
        in.u16(),
        in.flag(),
        BitSet.valueOf(in.bytes()),
        BitSet.valueOf(in.bytes()),
        BitSet.valueOf(in.bytes()),
        in.text());
  }

  Encoder encode() {
    Encoder out = new Encoder().u16(count).u16(copies).flag(leaving);
    return out.bytes(ready.toByteArray())
        .bytes(loading.toByteArray())
        .bytes(failedUpdates.toByteArray())
        .text(failure);
  }

  Holdings withoutCopies() {
    return new Holdings(count, copies, leaving, new BitSet(), new BitSet(), failedUpdates, "");
  }
}
