package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.util.MemberNames;

/** A communicator of one rank, whose methods a test overrides to inject faults. */
public class Solo extends Communicator {
  public Solo(long generation) {
    this(
        Formation.alone(
            generation, Member.of("0", null), MemberNames.RANKS, new CallStatistics(), null));
  }

  private Solo(Formation formation) {
    super(formation);
    startMonitor(formation);
  }
}
