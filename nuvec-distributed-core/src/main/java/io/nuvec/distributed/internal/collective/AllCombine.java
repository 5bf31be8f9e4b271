package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.Combiner;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Combines whole buffers with the user's operation: up a tree in rank order, and then a {@link
 * Broadcast} from rank 0. No result is computed twice, so all ranks get the same bits whatever the
 * operation does. Each level of the tree is one {@link Delivery}. Small buffers take one level, and
 * large ones log N, with scratch for one buffer.
 */
public final class AllCombine {
  /** A rank takes in as many buffers at once as fit in this, and at least one. */
  private static final long INTAKE = 64 * 1024;

  private final Map<DType, TypedBuffer> scratchByType = new EnumMap<>(DType.class);

  /** Views of the scratch, kept while calls have one type and count. */
  private final List<TypedBuffer> slots = new ArrayList<>();

  private final Collectives group;

  private AllCombine(Collectives group) {
    this.group = group;
  }

  public static void run(CallScope call, TypedBuffer data, Combiner combiner) {
    Collectives group = call.group();
    long bytes = memoryOf(writable(data, "data")).size();
    present(combiner, "combiner");
    call.begin(data.count(), data.dtype(), 0);
    call.countBytes(bytes);
    if (bytes == 0) {
      group.barrier();
    } else if (group.size > 1) {
      AllCombine tree = group.kept(AllCombine.class, AllCombine::new);
      int fanIn = (int) Math.min(group.size, 1 + Math.max(1, INTAKE / bytes));
      for (int span = 1; span < group.size; span *= fanIn) {
        tree.combineLevel(data, combiner, span, fanIn);
      }
      group.broadcast(memoryOf(data), 0);
    }
  }

  /** Every {@code span}th rank holds the result of that many ranks, and the heads take those in. */
  private void combineLevel(TypedBuffer buffer, Combiner operation, int span, int fanIn) {
    Memory mine = memoryOf(buffer);
    long bytes = mine.size();
    int rank = group.rank;
    int head = rank - rank % (span * fanIn);
    int arriving = rank == head ? Math.min(fanIn - 1, (group.size - 1 - rank) / span) : 0;
    Memory scratch = arriving == 0 ? mine : scratchFor(buffer, arriving);
    Delivery delivery = group.delivery();
    delivery.sent.none(mine).put(head, 0, rank != head && rank % span == 0 ? bytes : 0);
    delivery.received.none(scratch);
    for (int i = 0; i < arriving; i++) {
      delivery.received.put(rank + (i + 1) * span, i * bytes, bytes);
    }
    delivery.amongFew();
    for (int i = 0; i < arriving; i++) {
      operation.combine(buffer, slots.get(i));
    }
  }

  private Memory scratchFor(TypedBuffer like, int buffers) {
    long count = like.count();
    TypedBuffer scratch = scratchByType.get(like.dtype());
    if (scratch == null || scratch.count() < count * buffers) {
      slots.clear();
      scratch = TypedBuffer.allocate(like.dtype(), count * buffers);
      scratchByType.put(like.dtype(), scratch);
    } else if (!slots.isEmpty()
        && (slots.get(0).dtype() != like.dtype() || slots.get(0).count() != count)) {
      slots.clear();
    }
    while (slots.size() < buffers) {
      slots.add(scratch.slice(slots.size() * count, count));
    }
    return memoryOf(scratch);
  }
}
