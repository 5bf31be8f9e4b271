package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Abandoned;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Every rank reports a step to rank 0, which sends it back once all have. There are two steps, and
 * no way to vote no but to abandon forming.
 */
public final class StarVotes extends Votes {
  /** On rank 0: the step that each other rank has reported since the last was sent back. */
  private final Map<Integer, StarMessage> reported = new HashMap<>();

  /** {@code connections} lead to all other ranks from rank 0, and else to rank 0. */
  public StarVotes(Roster roster, List<Connection> connections, FormingWait waiting) {
    super(roster, connections, waiting);
  }

  @Override
  public boolean allAgree(boolean vote) throws IOException {
    if (!vote) {
      throw new IllegalArgumentException("a star of wire version 1 cannot carry a no");
    }
    reach(StarMessage.CONNECTED);
    return true;
  }

  @Override
  public void finish() throws IOException {
    reach(StarMessage.PROVEN);
  }

  @Override
  public void check() throws IOException {
    for (Connection connection : connections) {
      for (Decoder message = connection.poll(); message != null; message = connection.poll()) {
        StarMessage step = StarMessage.read(message);
        if (roster.rank() != 0
            || (step != StarMessage.WAITING && reported.put(connection.peer(), step) != null)) {
          throw step.outOfTurn();
        }
      }
    }
  }

  @Override
  public void giveUp(Throwable cause) {
    if (cause instanceof Abandoned abandoned) {
      byte[] message = StarMessage.ABANDON.message().text(abandoned.why()).toBytes();
      for (Connection connection : connections) {
        try {
          connection.send(message);
        } catch (IOException e) {
          // That rank has gone already.
        }
      }
    }
    super.giveUp(cause);
  }

  private void reach(StarMessage step) throws IOException {
    if (roster.rank() == 0) {
      gather(step);
    } else {
      report(step, connections.get(0));
    }
  }

  private void gather(StarMessage step) throws IOException {
    for (check(); reported.size() < connections.size(); check()) {
      int late =
          IntStream.range(1, roster.size())
              .filter(rank -> !reported.containsKey(rank))
              .min()
              .orElseThrow();
      sleep("word from rank " + late, connections.toArray(Connection[]::new));
    }
    for (StarMessage theirs : reported.values()) {
      if (theirs != step) {
        throw theirs.outOfTurn();
      }
    }
    reported.clear();
    for (Connection connection : connections) {
      connection.send(step.message().toBytes());
    }
  }

  private void report(StarMessage step, Connection coordinator) throws IOException {
    try {
      coordinator.send(step.message().toBytes());
    } catch (IOException e) {
      // The coordinator may have said why it hung up.
      check();
      throw e;
    }
    // Reads one message and no more: after the last step, the rest belong to the node.
    Decoder answer = coordinator.poll();
    for (; answer == null; answer = coordinator.poll()) {
      sleep("word from rank 0", coordinator);
    }
    StarMessage answered = StarMessage.read(answer);
    if (answered != step) {
      throw answered.outOfTurn();
    }
  }
}
