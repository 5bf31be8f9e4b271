package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.monitor.RankMap;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Identity;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Links that start as TCP connections through a member's acceptor. */
public record SocketTransport(
    GroupSettings settings, Identity self, Acceptor acceptor, Roster roster) implements Transport {

  @Override
  public Linker prepare(RankMap ranks, @Nullable Wiring root) {
    return new SocketLinker(this, ranks, root);
  }

  @Override
  public Map<String, String> details() {
    return Map.of("backend", "ring");
  }

  HostPort addressOf(int member, int index) {
    return roster.addresses().get(member).get(index);
  }

  /** The same for every member. */
  int addressesPerRank() {
    return roster.addresses().get(roster.rank()).size();
  }
}
