package io.nuvec.distributed.spring.shard.internal;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import io.nuvec.distributed.spring.template.internal.Payload;
import java.net.ProtocolException;
import java.util.BitSet;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** The bytes of the routes of reads and updates, and of a rank's results. */
final class ShardMessages {
  /** The most that a result takes beside its own bytes. */
  static final long RESULT_OVERHEAD = 10;

  private ShardMessages() {}

  static byte[] readRoute(int count, List<BitSet> byRank) {
    Encoder out = new Encoder().u16(count);
    byRank.forEach(shards -> out.bytes(shards.toByteArray()));
    return out.toBytes();
  }

  /** A route may have been made in an earlier generation, for other members at these ranks. */
  static BitSet shardsOf(byte[] route, int rank, int ownCount) throws ProtocolException {
    Decoder in = new Decoder(route);
    boolean numbersApply = in.u16() == ownCount;
    for (int next = 0; numbersApply && in.hasMore(); next++) {
      byte[] shards = in.bytes();
      if (next == rank) {
        return BitSet.valueOf(shards);
      }
    }
    return new BitSet();
  }

  static byte[] updateRoute(long hash) {
    return new Encoder().i64(hash).toBytes();
  }

  static long hashOf(byte[] route) throws ProtocolException {
    return new Decoder(route).i64();
  }

  static void addResult(Encoder results, int shard, Payload result) {
    result.encode(results.u16(shard));
  }

  static void forEachResult(byte[] results, ObjIntConsumer<Payload> action) {
    try {
      for (Decoder in = new Decoder(results); in.hasMore(); ) {
        int shard = in.u16();
        action.accept(Payload.decode(in), shard);
      }
    } catch (ProtocolException e) {
      throw new DistributedException("a member's results could not be read: " + e.getMessage(), e);
    }
  }
}
