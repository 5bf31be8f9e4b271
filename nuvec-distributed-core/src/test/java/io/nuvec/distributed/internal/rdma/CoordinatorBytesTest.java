package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.wire.Fields;
import io.nuvec.distributed.wire.Flow;
import io.nuvec.distributed.wire.Recordings;
import io.nuvec.distributed.wire.Tap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What ranks and their coordinator tell each other as a JACCL group forms. */
class CoordinatorBytesTest {
  private static final int CABLES_OF_A_RANK = 2;
  private static final int PLAN = 3;
  private static final int ENVELOPE = 32;

  private final Cluster cluster = Cluster.mesh(3, 1).fake();

  @Test
  void joinsAndPlansAreAsRecorded() throws IOException {
    List<String> lines = new ArrayList<>();
    try (Tap tap = new Tap(flow -> new FlowReader()::read)) {
      int tapped = tap.before(cluster.coordinator.port());
      List<Group> groups =
          Ranks.times(
              cluster.size,
              rank -> cluster.join(layout(rank, tapped), Rings.tcp().settings(), 2L * rank));
      for (Flow flow : tap.flows()) {
        lines.add(flow.name() + ": " + flow.greeting());
        tap.frames().stream()
            .filter(frame -> frame.flow().equals(flow))
            .map(Tap.Frame::text)
            .filter(text -> text.matches("(0[03]|20) .*"))
            .forEach(lines::add);
      }
      Ranks.close(groups);
    }

    Recordings.assertMatches("jaccl-forming.txt", lines);
  }

  private JacclLayout layout(int rank, int tapped) {
    JacclLayout direct = cluster.layout(rank);
    HostPort coordinator = rank == 0 ? cluster.coordinator : new HostPort("127.0.0.1", tapped);
    return new JacclLayout(rank, direct.devices(), direct.mesh(), coordinator, direct.queuePair());
  }

  /** The frames of one flow. */
  private static final class FlowReader {
    private boolean endpointsHavePassed;

    void read(Fields frame) {
      switch ((int) frame.fixed(1)) {
        case PLAN -> frame.random("session");
        case ENVELOPE -> readEnvelope(frame);
        default -> {} // Nothing in the others varies.
      }
    }

    /**
     * The first step has a rank's endpoints, or the secret and the far ones. The others are votes.
     */
    private void readEnvelope(Fields frame) {
      boolean fromRankZero = frame.fixed(2) == 0;
      frame.fixed(2);
      frame.fixed(2);
      frame.fixed(1);
      frame.random("session");
      frame.fixed(2);
      if (!endpointsHavePassed) {
        endpointsHavePassed = true;
        if (fromRankZero) {
          frame.randomBytes("secret");
        }
        readEndpoints(frame);
      }
    }
  }

  private static void readEndpoints(Fields frame) {
    for (int cable = 0; cable < CABLES_OF_A_RANK; cable++) {
      frame.varying("queue pair", 8);
      frame.varying("first packet", 8);
      frame.fixed(2);
      frame.fixed(8);
      frame.random("token");
      frame.fixed(2);
      frame.fixed(1);
    }
  }
}
