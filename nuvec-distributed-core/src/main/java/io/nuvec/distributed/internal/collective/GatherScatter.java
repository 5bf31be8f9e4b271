package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * Takes a part from every rank to the root, or from the root to every rank. For N ranks and parts
 * of S bytes, a mesh takes one step, in which the root moves S(N - 1) bytes. See {@link Delivery}.
 */
public final class GatherScatter {
  private GatherScatter() {}

  public static void gather(CallScope call, TypedBuffer in, TypedBuffer out, int root) {
    Collectives group = call.group();
    Arguments.rank(root, "root", group.size);
    present(in, "in");
    present(out, "out");
    if (group.rank == root) {
      Arguments.multiple(writable(out, "out"), "out", group.size, in, "in");
    }
    run(call, in, group.delivery().sent, out, group.delivery().received, root);
  }

  public static void scatter(CallScope call, TypedBuffer in, TypedBuffer out, int root) {
    Collectives group = call.group();
    Arguments.rank(root, "root", group.size);
    present(in, "in");
    writable(out, "out");
    if (group.rank == root) {
      Arguments.multiple(in, "in", group.size, out, "out");
    }
    run(call, out, group.delivery().received, in, group.delivery().sent, root);
  }

  private static void run(
      CallScope call,
      TypedBuffer part,
      Parts ofThisRank,
      TypedBuffer whole,
      Parts ofRoot,
      int root) {
    Collectives group = call.group();
    boolean isRoot = group.rank == root;
    Memory mine = memoryOf(part);
    Memory all = isRoot ? memoryOf(whole) : mine;
    if (isRoot) {
      Arguments.apartOrAt(all, root * mine.size(), mine);
    }
    call.begin(part.count(), part.dtype(), root);
    call.countBytes(all.size());
    if (mine.size() == 0) {
      group.barrier();
      return;
    }
    ofThisRank.none(mine).put(root, 0, mine.size());
    ofRoot.even(all, isRoot ? mine.size() : 0);
    group.delivery().amongFew();
  }
}
