package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.MemberNames;
import io.nuvec.distributed.support.Fuzz;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class NoticeTest {
  private static final int SIZE = 4;
  private static final Tally TALLY = new Tally(7, Map.of(0, 2L, 2, 0L), Map.of(0, 1L, 2, 5L));
  private static final Call RECV =
      new Call(
          0, 3, Call.shape(Operation.RECV.code(), DType.INT8, ReduceOp.SUM, Call.peers(-1, 0)));
  private static final List<Notice> NOTICES =
      List.of(
          new Notice.Heartbeat(),
          new Notice.Failed(new Failure(Failure.Kind.TIMEOUT, 3, "too late")),
          new Notice.Goodbye(1, TALLY, "done", 2),
          new Notice.Status(1, 9, TALLY, null, true),
          new Notice.Status(1, 9, TALLY, RECV, true),
          new Notice.Status(2, 9, TALLY, new Call(1, 3, 0), true),
          new Notice.Status(2, 9, TALLY, new Call(1, 3, 0), false),
          new Notice.Busy(),
          new Notice.Progress(
              List.of(
                  new Notice.Progress.Report(1, 1, RankProgress.AT_START),
                  new Notice.Progress.Report(
                      3,
                      8,
                      new RankProgress(
                          7,
                          RECV,
                          RankProgress.Activity.STALLED,
                          new CallClock.Reading(7, -5, 3),
                          Map.of(2, Duration.ofSeconds(2)))))),
          new Notice.Layout(1, new Call(1, 3, 1), 4096, List.of(3L << 8), true),
          new Notice.Sent(2, 4, List.of(new Notice.Sent.Count(0, 1, 99))));

  @Test
  void everyNoticeSurvivesTheWire() throws ProtocolException {
    for (Notice notice : NOTICES) {
      assertThat(Notice.decode(new Decoder(notice.encode()), SIZE)).isEqualTo(notice);
    }
  }

  @Property(tries = 1000, seed = "1")
  void aDamagedNoticeIsRefusedOrCanBeActedOn(
      @ForAll @IntRange(max = 10) int which, @ForAll long seed) throws Exception {
    byte[] bytes = Fuzz.mutate(NOTICES.get(which).encode(), seed);
    CallLog calls = new CallLog(SIZE);
    calls.beginCollective(3, 0);
    Diagnosis diagnosis = new Diagnosis(MemberNames.RANKS, 0, SIZE, calls, (mine, theirs) -> null);
    Departures departures = new Departures(MemberNames.RANKS, 0, calls, Duration.ofSeconds(1));

    Fuzz.assertHarmless(
        () -> {
          Notice notice = Notice.decode(new Decoder(bytes), SIZE);
          if (notice instanceof Notice.Status status) {
            diagnosis.record(status);
          } else if (notice instanceof Notice.Goodbye goodbye) {
            departures.add(goodbye);
          } else if (notice instanceof Notice.Progress progress) {
            ProgressReports reports = new ProgressReports(0, SIZE);
            reports.heard(progress);
            reports.straggler(RankProgress.AT_START);
          }
          diagnosis.findMismatch();
          diagnosis.owesStatus();
          departures.blockingCall();
          departures.caughtUpWith();
        });
  }
}
