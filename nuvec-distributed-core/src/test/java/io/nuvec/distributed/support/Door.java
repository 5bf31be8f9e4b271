package io.nuvec.distributed.support;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Purpose.Role;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A rank that listens and greets, and otherwise does only what a test has it do. */
public final class Door implements AutoCloseable {
  public static final Purpose JOIN = new Purpose(Role.JOIN, 0, 0);

  private final List<List<HostPort>> hosts;
  private final Identity self;
  private final FormingWait waiting;
  private final Acceptor listener;

  public Door(Rings rings, int rank, List<List<HostPort>> hosts) {
    this.hosts = hosts;
    self = new Identity(rings.settings(), new RingLayout(rank, hosts), "ring", Map.of());
    waiting = new FormingWait(rings.settings(), false);
    listener = Acceptor.open(hosts.get(rank), self, waiting, bytes -> {});
  }

  public Acceptor listener() {
    return listener;
  }

  public Connection dial(int peer) throws IOException {
    return dial(peer, hosts.get(peer).get(0));
  }

  public Connection dial(int peer, HostPort address) throws IOException {
    return Dialer.greet(address, self, peer, JOIN, Deadline.after(Trial.SOON));
  }

  public Connection accept(int peer) {
    while (true) {
      Connection connection = listener.take(peer, JOIN);
      if (connection != null) {
        return connection;
      }
      waiting.pause(() -> new WaitReason("rank " + peer + " did not dial", "a test", "Fix it"));
    }
  }

  @Override
  public void close() {
    listener.close();
    waiting.close();
  }
}
