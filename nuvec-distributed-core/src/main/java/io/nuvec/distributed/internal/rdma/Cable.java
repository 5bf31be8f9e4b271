package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.config.JacclLayout;
import java.util.ArrayList;
import java.util.List;

/** One rank's view of a cable: the {@code index}th of those that lead to {@code peer}. */
record Cable(int rank, int peer, int index) {
  /** In the order in which messages list a rank's endpoints. */
  static List<Cable> of(JacclLayout layout, int rank) {
    List<Cable> cables = new ArrayList<>();
    for (int peer = 0; peer < layout.size(); peer++) {
      for (int index = 0; index < layout.devices().get(rank).get(peer).size(); index++) {
        cables.add(new Cable(rank, peer, index));
      }
    }
    return cables;
  }

  Cable reversed() {
    return new Cable(peer, rank, index);
  }

  String device(JacclLayout layout) {
    return layout.devices().get(rank).get(peer).get(index);
  }
}
