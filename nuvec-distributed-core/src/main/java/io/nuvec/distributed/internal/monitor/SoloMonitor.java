package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.util.MemberNames;
import java.util.Map;

/**
 * The monitor of a group of one, which holds no thread or descriptor that it would have to free.
 */
public final class SoloMonitor extends Monitor {
  public SoloMonitor(MemberNames names, CallStatistics statistics) {
    super(new Wiring(Wiring.Wire.NONE, 0, 1, Map.of(), true, 0), names, statistics);
  }

  @Override
  public void checkWait(int peer, long nanos) {
    checkAlive();
  }

  @Override
  protected void onStart() {}

  @Override
  protected void onEnd() {
    newThread(Teardown.PAUSE).start();
  }

  @Override
  protected void lookAtPeers() {}
}
