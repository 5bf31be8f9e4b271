package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class NodeTest {
  private static final long SESSION = 1;

  @RegisterExtension final Trial trial = new Trial();

  private final GroupSettings settings = Rings.tcp().settings();
  private final List<List<HostPort>> hosts = FreePorts.ring(2, 1);

  /** Forming hands them over and subscribes, and a failure that came first ends all in one step. */
  @Test
  void controlsThatAreHandedOverDuringItsLastStepAreClosed() throws Exception {
    Connection control = trial.own(dialRank1());
    Node node = new Node(new Roster(1, SESSION, 0, hosts), List.of(), settings);
    CompletableFuture<Thread> thread = new CompletableFuture<>();
    node.root()
        .subscribe(
            new Channel.Subscriber() {
              @Override
              public void received(int peer, Notice notice, byte[] message) {}

              @Override
              public void failed(Failure cause) {}

              @Override
              public Channel.Progress step(boolean beat) {
                node.addControls(List.of(control));
                thread.complete(Thread.currentThread());
                return Channel.Progress.DONE;
              }
            },
            Set.of());

    node.start();
    thread.get().join();

    assertThat(control.channel().isOpen()).isFalse();
  }

  private Connection dialRank1() throws Exception {
    FormingWait waiting = trial.own(new FormingWait(settings, /* side= */ false));
    trial.own(Acceptor.open(hosts.get(1), identity(1), waiting, bytes -> {}));
    Purpose purpose = new Purpose(Purpose.Role.CONTROL, 0, SESSION);
    return Dialer.greet(hosts.get(1).get(0), identity(0), 1, purpose, Deadline.after(Trial.SOON));
  }

  private Identity identity(int rank) {
    return new Identity(settings, new RingLayout(rank, hosts), "test", Map.of());
  }
}
