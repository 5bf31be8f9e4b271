package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.monitor.RankMap;
import io.nuvec.distributed.internal.rendezvous.Transport;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Links over the RDMA cables that the device file names. */
record CableTransport(GroupSettings settings, JacclLayout layout, Verbs verbs, boolean reliable)
    implements Transport {

  /** A child communicator takes a further queue pair on each of its cables. */
  @Override
  public CableLinker prepare(RankMap ranks, @Nullable Wiring root) {
    List<List<List<String>>> devices =
        ranks.members().stream()
            .map(from -> ranks.members().stream().map(layout.devices().get(from)::get).toList())
            .toList();
    return new CableLinker(
        this,
        new JacclLayout(
            ranks.rank(),
            devices,
            layout.mesh(),
            layout.coordinator(),
            layout.queuePair(),
            layout.gidIndex()));
  }

  @Override
  public Map<String, String> details() {
    Map<String, String> details = new LinkedHashMap<>();
    details.put("backend", "jaccl");
    details.put(
        "devices",
        Cable.of(layout, layout.rank()).stream()
            .map(cable -> cable.device(layout) + " to rank " + cable.peer())
            .collect(Collectors.joining(", ")));
    details.put("queue-pair", queuePairKind());
    return details;
  }

  String queuePairKind() {
    return reliable ? "rc" : "uc";
  }

  boolean encryptsLinks() {
    return settings.encryption() == GroupSettings.Encryption.ALL;
  }
}
