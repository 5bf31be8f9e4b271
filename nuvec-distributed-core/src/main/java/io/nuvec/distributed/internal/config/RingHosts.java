package io.nuvec.distributed.internal.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The addresses of a ring, from a hostfile or from {@code ring.hosts}. Creating one checks them.
 *
 * @param source the setting that gave them
 */
record RingHosts(SettingValue source, List<List<ListedAddress>> ranks) {
  /** An address and where it was written. */
  record ListedAddress(HostPort address, Position position) implements Position {
    @Override
    public String where() {
      return position.where();
    }
  }

  RingHosts {
    Limits.checkRankCount(ranks.size(), source);
    checkEqualCounts(ranks);
    checkDistinct(ranks);
  }

  /** The ring as this rank sees it. Only its own and its right neighbour's entries must be real. */
  RingLayout layoutFor(SettingValue rank, @Nullable HostPort listen) {
    RingLayout layout =
        new RingLayout(
            ValueParser.rankAmong(rank, ranks.size(), source),
            ranks.stream()
                .map(entries -> entries.stream().map(ListedAddress::address).toList())
                .toList(),
            listen);
    if (layout.size() > 1) {
      checkCanListen(layout);
      checkCanDial(layout);
    }
    return layout;
  }

  private void checkCanListen(RingLayout layout) {
    for (ListedAddress own : ranks.get(layout.rank())) {
      if (own.address().port() == 0) {
        throw own.error(
            "rank %s must listen on %s, but no rank could dial port 0. Give it a fixed port.",
            layout.rank(), own.address());
      }
    }
  }

  private void checkCanDial(RingLayout layout) {
    for (ListedAddress right : ranks.get(layout.right())) {
      if (right.address().isPlaceholder()) {
        throw right.error(
            "rank %s must dial rank %s, but %s is a placeholder. Give that rank's real address.",
            layout.rank(), layout.right(), right.address());
      }
    }
  }

  private static void checkEqualCounts(List<List<ListedAddress>> ranks) {
    int expected = ranks.get(0).size();
    for (int rank = 1; rank < ranks.size(); rank++) {
      List<ListedAddress> entries = ranks.get(rank);
      if (entries.size() != expected) {
        throw entries
            .get(0)
            .error(
                "rank %s has %s addresses, but rank 0 has %s. Give every rank the same number."
                    .formatted(rank, entries.size(), expected)
                    .replace(" 1 addresses", " 1 address"));
      }
    }
  }

  private static void checkDistinct(List<List<ListedAddress>> ranks) {
    Map<HostPort, Integer> owners = new HashMap<>();
    for (int rank = 0; rank < ranks.size(); rank++) {
      for (ListedAddress entry : ranks.get(rank)) {
        Integer owner = owners.put(AddressParser.canonical(entry.address()), rank);
        if (owner != null && !entry.address().isPlaceholder()) {
          throw entry.error(
              "%s is listed twice, for rank %s and for rank %s. Give each its own host or port.",
              entry.address(), owner, rank);
        }
      }
    }
  }
}
