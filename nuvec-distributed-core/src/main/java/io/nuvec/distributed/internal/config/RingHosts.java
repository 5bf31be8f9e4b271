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
record RingHosts(SettingValue source, List<List<Entry>> ranks) {
  /** An address and where it was written. */
  record Entry(HostPort address, Location location) {}

  RingHosts {
    Location.whole(source).checkRankCount(ranks.size());
    checkEqualCounts(ranks);
    checkDistinct(ranks);
  }

  /** The ring as this rank sees it. Only its own and its right neighbour's entries must be real. */
  RingLayout layoutFor(SettingValue rank, @Nullable HostPort listen) {
    RingLayout layout =
        new RingLayout(
            ValueParser.rankAmong(rank, ranks.size(), source),
            ranks.stream().map(entries -> entries.stream().map(Entry::address).toList()).toList(),
            listen);
    if (layout.size() > 1) {
      checkCanListen(layout);
      checkCanDial(layout);
    }
    return layout;
  }

  private void checkCanListen(RingLayout layout) {
    for (Entry own : ranks.get(layout.rank())) {
      if (own.address().port() == 0) {
        throw own.location()
            .error(
                "rank %s must listen on %s, but no rank could dial port 0. Give it a fixed port."
                    .formatted(layout.rank(), own.address()));
      }
    }
  }

  private void checkCanDial(RingLayout layout) {
    for (Entry right : ranks.get(layout.right())) {
      if (right.address().isPlaceholder()) {
        throw right
            .location()
            .error(
                "rank %s must dial rank %s, but %s is a placeholder. Give that rank's real address."
                    .formatted(layout.rank(), layout.right(), right.address()));
      }
    }
  }

  private static void checkEqualCounts(List<List<Entry>> ranks) {
    int expected = ranks.get(0).size();
    for (int rank = 1; rank < ranks.size(); rank++) {
      List<Entry> entries = ranks.get(rank);
      if (entries.size() != expected) {
        throw entries
            .get(0)
            .location()
            .error(
                "rank %s has %s addresses, but rank 0 has %s. Give every rank the same number."
                    .formatted(rank, entries.size(), expected)
                    .replace(" 1 addresses", " 1 address"));
      }
    }
  }

  private static void checkDistinct(List<List<Entry>> ranks) {
    Map<HostPort, Integer> owners = new HashMap<>();
    for (int rank = 0; rank < ranks.size(); rank++) {
      for (Entry entry : ranks.get(rank)) {
        Integer owner = owners.put(AddressParser.canonical(entry.address()), rank);
        if (owner != null && !entry.address().isPlaceholder()) {
          throw entry
              .location()
              .error(
                  "%s is listed twice, for rank %s and for rank %s. Give each its own host or port."
                      .formatted(entry.address(), owner, rank));
        }
      }
    }
  }
}
