package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.monitor.Notice.Progress.Report;
import io.nuvec.distributed.internal.monitor.RankProgress.Activity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Where every rank stands. With its heartbeats, a rank sends its direct peers one notice of all
 * that has changed, its own progress and those that it has heard. So news takes a heartbeat for
 * each hop, a large group is not flooded, and an idle one sends nothing.
 */
final class ProgressReports {
  private static final long SHORTEST_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(400);

  /** A notice grows with the group, so a large one sends it less often. */
  private static final long PERIOD_FOR_EACH_RANK_NANOS = TimeUnit.MILLISECONDS.toNanos(4);

  private final int rank;
  private final Report[] reports;
  private final BitSet unsent = new BitSet();
  private final Stragglers stragglers;
  private final long periodNanos;
  private long nextReport = System.nanoTime();

  ProgressReports(int rank, int size) {
    this.rank = rank;
    reports = new Report[size];
    Arrays.setAll(reports, peer -> new Report(peer, 0, RankProgress.AT_START));
    stragglers = new Stragglers(rank, size);
    periodNanos = Math.max(SHORTEST_PERIOD_NANOS, size * PERIOD_FOR_EACH_RANK_NANOS);
  }

  /** At a heartbeat: what the direct peers are to be told, which is often nothing. */
  synchronized List<Report> takeNews(Supplier<RankProgress> own) {
    long now = System.nanoTime();
    if (now - nextReport < 0) {
      return List.of();
    }
    nextReport = now + periodNanos;
    RankProgress progress = own.get();
    if (!progress.equals(reports[rank].progress())) {
      accept(new Report(rank, reports[rank].serial() + 1, progress));
    }
    List<Report> news = unsent.stream().mapToObj(peer -> reports[peer]).toList();
    unsent.clear();
    return news;
  }

  synchronized void heard(Notice.Progress notice) {
    for (Report report : notice.reports()) {
      if (report.serial() > reports[report.rank()].serial()) {
        accept(report);
      }
    }
  }

  /** By rank, with this rank's as it is now. */
  synchronized List<RankProgress> all(RankProgress own) {
    List<RankProgress> all = new ArrayList<>(Arrays.stream(reports).map(Report::progress).toList());
    all.set(rank, own);
    return all;
  }

  /** The one rank for which all others stand still, or else the one that has lately been late. */
  synchronized OptionalInt straggler(RankProgress own) {
    List<RankProgress> all = all(own);
    Map<Integer, Duration> silent = RankProgress.overdueAmong(all);
    int[] unstalled =
        IntStream.range(0, all.size())
            .filter(
                peer -> all.get(peer).activity() != Activity.STALLED || silent.containsKey(peer))
            .toArray();
    boolean holdsAllUp =
        unstalled.length == 1
            && (silent.containsKey(unstalled[0])
                || all.get(unstalled[0]).activity() == Activity.BETWEEN_CALLS);
    return holdsAllUp ? OptionalInt.of(unstalled[0]) : stragglers.find(System.nanoTime());
  }

  private void accept(Report report) {
    reports[report.rank()] = report;
    unsent.set(report.rank());
    stragglers.add(report.rank(), report.progress().reading());
  }
}
