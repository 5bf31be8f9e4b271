package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Where a rank stands.
 *
 * @param collectives how many it has begun
 * @param call the last that it has begun, of any kind
 * @param overdue by rank, the silence of its direct peers whose heartbeats are overdue
 */
public record RankProgress(
    long collectives,
    @Nullable Call call,
    Activity activity,
    CallClock.Reading reading,
    Map<Integer, Duration> overdue) {
  static final RankProgress AT_START =
      new RankProgress(0, null, Activity.BETWEEN_CALLS, CallClock.Reading.NONE, Map.of());

  static RankProgress of(
      CallLog calls, Activity activity, CallClock.Reading reading, Map<Integer, Duration> overdue) {
    List<Call> last = calls.recentFrom(Math.max(0, calls.written() - 1));
    Call call = last.isEmpty() ? null : last.get(last.size() - 1);
    return new RankProgress(calls.begun().collectives(), call, activity, reading, overdue);
  }

  /** By rank, the longest silence that any of them reports. */
  public static Map<Integer, Duration> overdueAmong(List<RankProgress> ranks) {
    Map<Integer, Duration> longest = new HashMap<>();
    for (RankProgress rank : ranks) {
      rank.overdue.forEach(
          (peer, silence) ->
              longest.merge(peer, silence, BinaryOperator.maxBy(Duration::compareTo)));
    }
    return longest;
  }

  static RankProgress decode(Decoder in, int size) throws ProtocolException {
    long collectives = in.i64();
    Call call = in.flag() ? new Call(in.i64(), in.i64(), in.i64()) : null;
    Activity activity = in.choice(Activity.class);
    CallClock.Reading reading = new CallClock.Reading(in.i64(), in.i64(), in.i64());
    Map<Integer, Duration> overdue = new HashMap<>();
    for (int left = in.u16(); left > 0; left--) {
      overdue.put(in.rank(size), Duration.ofNanos(in.i64()));
    }
    return new RankProgress(collectives, call, activity, reading, overdue);
  }

  void encode(Encoder out) {
    out.i64(collectives).flag(call != null);
    if (call != null) {
      out.i64(call.number()).i64(call.count()).i64(call.shape());
    }
    out.choice(activity).i64(reading.collectives()).i64(reading.nanos()).i64(reading.insideNanos());
    out.u16(overdue.size());
    overdue.forEach((peer, silence) -> out.u16(peer).i64(silence.toNanos()));
  }

  /** Their order is part of the wire format. */
  public enum Activity {
    BETWEEN_CALLS,
    IN_A_CALL,
    /** In a call that has not moved for a while. */
    STALLED
  }
}
