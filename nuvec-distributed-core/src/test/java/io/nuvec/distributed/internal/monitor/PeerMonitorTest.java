package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.util.Encoder;
import io.nuvec.distributed.internal.util.MemberNames;
import io.nuvec.distributed.support.Door;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rank 0's monitor, with the other ends of its control connections in the test's hands. */
class PeerMonitorTest {
  private static final int SIZE = 4;

  @RegisterExtension final Trial trial = new Trial();

  private final Map<Integer, Connection> peers = new HashMap<>();
  private Node node;
  private PeerMonitor monitor;

  @BeforeEach
  void connect() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(SIZE, 1);
    Door door = trial.own(new Door(Rings.tcp(), 0, hosts));
    List<Connection> controls = new ArrayList<>();
    for (int peer = 1; peer < SIZE; peer++) {
      peers.put(peer, trial.own(trial.own(new Door(Rings.tcp(), peer, hosts)).dial(0)));
      controls.add(door.accept(peer));
    }
    Wiring wiring = new Wiring(Wiring.Wire.NUVEC, 0, SIZE, Map.of(), true, 1);
    node = new Node(new Roster(1, 1, 0, hosts), controls, Rings.tcp().settings());
    monitor = new PeerMonitor(wiring, node.root(), Rings.tcp().settings(), new CallStatistics());
    trial.own(() -> monitor.end(monitor.own(Failure.Kind.CLOSED, "the test is over")));
  }

  @Test
  void aDelayedMessageOfFormingIsNoFailure() throws IOException {
    peers.get(1).send(new Encoder().u8(4).flag(false).toBytes());
    peers.get(1).send(goodbyeOf(1));

    assertThat(outcome().kind()).isEqualTo(Failure.Kind.PEER_LEFT);
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "2, 1"})
  void aDeathIsNotHiddenByAnotherRanksLeaving(int leaver, int dead) throws IOException {
    peers.get(leaver).close();
    peers.get(dead).close();
    peers.get(3).send(goodbyeOf(leaver));
    start();

    Trial.eventually(() -> monitor.ending() != null);
    Trial.assertBlames(monitor.ending().toException(), dead, "lost its link to rank " + dead);
  }

  @Test
  void nonsenseFailsTheGroupAndNamesItsSender() throws IOException {
    peers.get(2).send(new byte[] {Notice.GOODBYE, 1});

    Trial.assertBlames(outcome().toException(), 2, "cut short");
  }

  @Test
  void aNoticeOfALaterReleaseIsSkipped() throws IOException {
    peers.get(2).send(new byte[] {99, 1, 2, 3});
    peers
        .get(2)
        .send(
            new Notice.Failed(new Failure(Failure.Kind.PEER_FAILED, 1, "the next notice"))
                .encode());

    Trial.assertBlames(outcome().toException(), 1, "the next notice");
  }

  @Test
  void whoeverSeesTheEndAlsoFindsTheGroupDown() throws Exception {
    start();
    for (int round = 0; round < 100; round++) {
      Monitor solo = new SoloMonitor(MemberNames.RANKS, new CallStatistics());
      FutureTask<Failure> ender = Ranks.start(() -> solo.end(solo.own(Failure.Kind.CLOSED, "")));
      while (solo.ending() == null) {
        Thread.onSpinWait();
      }
      Failure seen = solo.downCause();
      assertThat(seen).isSameAs(Trial.result(ender));
    }
  }

  private void start() {
    monitor.start(() -> {});
    node.start();
  }

  private Failure outcome() {
    start();
    Trial.eventually(() -> monitor.downCause() != null);
    return monitor.downCause();
  }

  private static byte[] goodbyeOf(int rank) {
    return new Notice.Goodbye(rank, new Tally(0, Map.of(), Map.of()), "done", rank).encode();
  }
}
