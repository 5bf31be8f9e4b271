package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Takes a part from every rank to the root, or from the root to every rank. For N ranks and parts
 * of S bytes, a mesh takes one step, in which the root moves S(N - 1) bytes. See {@link Delivery}.
 */
public final class GatherScatter {
  private GatherScatter() {}

  public static void gather(CallScope call, TypedBuffer in, @Nullable TypedBuffer out, int root) {
    Collectives group = call.group();
    Arguments.rank(root, "root", group.size);
    Memory mine = memoryOf(present(in, "in"));
    Memory all = mine;
    if (group.rank == root) {
      TypedBuffer whole = writable(out, "out");
      Arguments.multiple(whole, "out", group.size, in, "in");
      all = memoryOf(whole);
      Arguments.apartOrAt(all, root * mine.size(), mine);
    }
    Delivery delivery = group.delivery();
    run(call, delivery, in, delivery.sent, all, delivery.received, root);
  }

  public static void scatter(CallScope call, @Nullable TypedBuffer in, TypedBuffer out, int root) {
    Collectives group = call.group();
    Arguments.rank(root, "root", group.size);
    Memory mine = memoryOf(writable(out, "out"));
    Memory all = mine;
    if (group.rank == root) {
      TypedBuffer whole = present(in, "in");
      Arguments.multiple(whole, "in", group.size, out, "out");
      all = memoryOf(whole);
      Arguments.apartOrAt(mine, -root * mine.size(), all);
    }
    Delivery delivery = group.delivery();
    run(call, delivery, out, delivery.received, all, delivery.sent, root);
  }

  private static void run(
      CallScope call,
      Delivery delivery,
      TypedBuffer part,
      Parts ofThisRank,
      Memory all,
      Parts ofRoot,
      int root) {
    Collectives group = call.group();
    Memory mine = memoryOf(part);
    call.begin(part.count(), part.dtype(), root);
    call.countBytes(all.size());
    if (mine.size() == 0) {
      group.barrier();
      return;
    }
    ofThisRank.none(mine).put(root, 0, mine.size());
    ofRoot.even(all, group.rank == root ? mine.size() : 0);
    delivery.amongFew();
  }
}
