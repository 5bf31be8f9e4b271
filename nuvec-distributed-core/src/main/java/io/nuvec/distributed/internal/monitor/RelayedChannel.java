package io.nuvec.distributed.internal.monitor;

import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** The channel of a child communicator. It has no connections, so all goes in envelopes. */
final class RelayedChannel extends Channel {
  private static final byte[] NOTHING = {};

  private final long id;
  private final Set<Integer> peers = new TreeSet<>();
  private volatile long session;

  RelayedChannel(Node node, long id, RankMap ranks) {
    super(node, ranks);
    this.id = id;
  }

  long id() {
    return id;
  }

  void opened(long agreed) {
    session = agreed;
    node.register(this);
    mailbox().changed();
  }

  @Override
  public long session() {
    return session;
  }

  @Override
  public void spread(byte[] notice, int except) {
    for (int peer : peers) {
      if (peer != except) {
        post(peer, Envelope.Kind.NOTICE, notice);
      }
    }
  }

  @Override
  public void sendLast(byte[] notice) {
    spread(notice, ranks().rank());
  }

  @Override
  public void dismiss(int peer) {
    if (peers.remove(peer)) {
      post(peer, Envelope.Kind.HANG_UP, NOTHING);
    }
  }

  @Override
  public boolean allHaveHungUp() {
    return node.network.allHaveHungUp()
        || peers.stream().allMatch(peer -> node.detector.isGone(ranks().member(peer)));
  }

  /** Control peers count too: once JACCL's rank 0 has left, nobody could relay its goodbye. */
  @Override
  void linkedTo(Set<Integer> linked) {
    peers.addAll(linked);
    IntStream.range(0, ranks().size())
        .filter(peer -> node.network.connectsTo(ranks().member(peer)))
        .forEach(peers::add);
  }

  @Override
  void hungUp(int peer) {
    peers.remove(peer);
  }

  @Override
  void stopForming() {
    node.rendezvous.leave(this);
  }
}
