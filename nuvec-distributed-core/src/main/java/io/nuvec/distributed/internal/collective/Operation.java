package io.nuvec.distributed.internal.collective;

import java.util.Locale;
import java.util.regex.Pattern;

/** The kinds of call. Their order is part of the wire format, so new ones go last. */
public enum Operation {
  ALL_REDUCE,
  ALL_SUM_FUSED,
  ALL_AVERAGE_FUSED,
  ALL_GATHER,
  ALL_GATHER_BYTES,
  SUM_SCATTER,
  BROADCAST,
  BARRIER,
  SEND,
  RECV,
  SEND_RECV,
  SPLIT,
  REDUCE,
  GATHER,
  SCATTER,
  ALL_GATHER_WITH_COUNTS,
  ALL_TO_ALL,
  ALL_TO_ALL_WITH_COUNTS,
  ALL_COMBINE,
  ALL_AVERAGE_WEIGHTED,
  REQUIRE_SAME;

  /** Whether release 0.1.0 and MLX lack it. */
  boolean needsVersion2() {
    return compareTo(SEND_RECV) > 0;
  }

  /** The constant's name as that of a method, such as {@code allToAll}. */
  String method() {
    return Pattern.compile("_(.)")
        .matcher(name().toLowerCase(Locale.ROOT).replace("_with_", " with "))
        .replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT));
  }

  /** The descriptor that runs this operation on this library's own wire. */
  CallDescriptor create(Collectives group) {
    return switch (this) {
      case ALL_REDUCE -> new AllReduce(group);
      case ALL_SUM_FUSED, ALL_AVERAGE_FUSED -> new FusedSum(this, group);
      case ALL_GATHER -> new AllGather(group);
      case ALL_GATHER_BYTES -> new AllGatherBytes(group);
      case SUM_SCATTER -> new SumScatter(group);
      case BROADCAST -> new Broadcast(group);
      case BARRIER -> new Barrier(group);
      case SEND, RECV, SEND_RECV -> new PointToPoint(this, group);
      case SPLIT -> new Split(group);
      case REDUCE -> new Reduce(group);
      case GATHER, SCATTER -> new GatherScatter(this, group);
      case ALL_GATHER_WITH_COUNTS -> new AllGatherWithCounts(group);
      case ALL_TO_ALL, ALL_TO_ALL_WITH_COUNTS -> new AllToAll(this, group);
      case ALL_COMBINE -> new AllCombine(group);
      case ALL_AVERAGE_WEIGHTED -> new WeightedAverage(group);
      case REQUIRE_SAME -> new RequireSame(group);
    };
  }

  /** A call of this operation, as the user wrote it. */
  String describe(Call call) {
    return switch (this) {
      case ALL_REDUCE -> AllReduce.describe(call);
      case ALL_SUM_FUSED, ALL_AVERAGE_FUSED, ALL_AVERAGE_WEIGHTED, REQUIRE_SAME ->
          FusedSum.describe(this, call);
      case ALL_GATHER -> AllGather.describe(call);
      case ALL_GATHER_BYTES -> AllGatherBytes.describe();
      case SUM_SCATTER -> SumScatter.describe(call);
      case BROADCAST -> Broadcast.describe(call);
      case BARRIER -> Barrier.describe();
      case SEND, RECV, SEND_RECV -> PointToPoint.describe(this, call);
      case SPLIT -> "split()";
      case REDUCE -> Reduce.describe(call);
      case GATHER, SCATTER -> GatherScatter.describe(this, call);
      case ALL_GATHER_WITH_COUNTS -> AllGatherWithCounts.describe(call);
      case ALL_TO_ALL, ALL_TO_ALL_WITH_COUNTS -> AllToAll.describe(this, call);
      case ALL_COMBINE -> "allCombine(" + call.data() + ")";
    };
  }
}
