package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Limits;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MemberConnectionTest {
  @Test
  void carriesTheRosterOfTheLargestGroup() throws Exception {
    GroupSettings settings =
        ConfigAccess.of(GroupConfig.builder().key(Trial.KEY).build()).settings();
    HostPort anyPort = new HostPort("127.0.0.1", 0);
    Secret secret = new Secret("5f1d0c9e".repeat(4));
    Identity identity =
        Identity.ofElasticMember(
                settings,
                new RingLayout(0, List.of(List.of(anyPort))),
                Map.of(),
                7,
                () -> List.of(secret))
            .proving(secret);
    List<Contact> members =
        IntStream.range(0, Limits.RANKS)
            .mapToObj(id -> new Contact(id, "m".repeat(200), anyPort))
            .toList();
    Message news = new Message.News(new Generation(1, 1, members, Lineage.NONE));
    CompletableFuture<Connection> accepted = new CompletableFuture<>();

    try (FormingWait waiting = new FormingWait(settings, false);
        Acceptor listener = Acceptor.open(List.of(anyPort), identity, waiting, bytes -> {})) {
      listener.passMembershipConnectionsTo(accepted::complete);
      Purpose purpose = new Purpose(Purpose.Role.MEMBERSHIP, 0, 7);
      try (Connection out =
              Dialer.greet(
                  anyPort.orPort(listener.port()),
                  identity,
                  0,
                  purpose,
                  Deadline.after(Trial.SOON));
          Connection in = accepted.get()) {
        MemberConnection sender = new MemberConnection(out, members.get(7), 0);
        MemberConnection receiver = new MemberConnection(in, null, 0);
        sender.introduce(members.get(0));
        sender.send(news);
        Message received;
        while ((received = receiver.poll()) == null) {
          out.flush();
        }

        assertThat(received).isEqualTo(news);
        assertThat(receiver.peer).isEqualTo(members.get(0));
      }
    }
  }
}
