package io.nuvec.distributed.internal.monitor;

/**
 * The channel of a node's root communicator. Its notices travel bare on the control connections,
 * and closing a connection confirms a last notice.
 */
final class RootChannel extends Channel {
  RootChannel(Node node) {
    super(node, node.roster().everyone());
  }

  @Override
  public long session() {
    return node.roster().session();
  }

  @Override
  public void spread(byte[] notice, int except) {
    node.network.spread(notice, except);
  }

  @Override
  public void sendLast(byte[] notice) {
    node.network.sendOnEveryLine(notice);
  }

  @Override
  public void dismiss(int peer) {
    node.network.disconnect(peer);
    node.detector.clear(peer);
  }

  @Override
  public boolean allHaveHungUp() {
    return node.network.allHaveHungUp();
  }

  @Override
  void stopForming() {
    node.network.endOutput();
  }
}
