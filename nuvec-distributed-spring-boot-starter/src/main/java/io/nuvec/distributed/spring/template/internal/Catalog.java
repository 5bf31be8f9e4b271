package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.spring.template.GroupTemplate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the listeners that each rank has into the pools that all ranks agree on. */
final class Catalog {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);

  /** Each takes a link's buffers for every peer, as a sub-group does. */
  private static final int MOST_LINKED_SLOTS = 64;

  /** Slots are numbered in 16 bits. */
  private static final int MOST_OTHER_SLOTS = 32_768;

  /**
   * What the protocol must know of a listener. The {@code shape} is its request's: see {@link
   * Shapes}.
   */
  record Entry(String name, int concurrency, boolean takesGroup, long shape) {}

  private Catalog() {}

  /** The ordered pool comes first. A listener has its own if every rank gives it a concurrency. */
  static List<Pool> pools(List<Greeting> ranks, Listeners own) {
    List<Entry> agreed =
        byName(ranks).values().stream()
            .filter(copies -> copies.size() == ranks.size())
            .map(Catalog::agree)
            .toList();
    List<Pool> pools = new ArrayList<>();
    pools.add(new Pool(0, Pool.ORDERED, agreed.stream().anyMatch(Entry::takesGroup), 1));
    for (Entry entry : agreed) {
      int slots = entry.concurrency == 0 ? 0 : shareOfSlots(entry, agreed);
      if (slots > 0) {
        pools.add(new Pool(pools.size(), entry.name, entry.takesGroup, slots));
      }
      if (slots < own.concurrencyOf(entry.name)) {
        log.warn(
            "listener '{}' runs {}, not {} at once, since {}",
            entry.name,
            slots == 0 ? "in the common order" : slots + " at once",
            own.concurrencyOf(entry.name),
            slots < entry.concurrency
                ? "listeners of its kind share " + limitOf(entry) + " slots"
                : "another rank does not give it that concurrency");
      }
    }
    return pools;
  }

  /** Each listener's entries, from the ranks that have it. */
  static Map<String, List<Entry>> byName(List<Greeting> ranks) {
    return ranks.stream()
        .flatMap(rank -> rank.listeners().stream())
        .collect(Collectors.groupingBy(Entry::name, TreeMap::new, Collectors.toList()));
  }

  private static Entry agree(List<Entry> copies) {
    int lowest = copies.stream().mapToInt(Entry::concurrency).min().orElseThrow();
    boolean takesGroup = copies.stream().anyMatch(Entry::takesGroup);
    return new Entry(copies.get(0).name, lowest, takesGroup, copies.get(0).shape);
  }

  private static int shareOfSlots(Entry entry, List<Entry> all) {
    int wanted =
        all.stream()
            .filter(other -> other.takesGroup == entry.takesGroup)
            .mapToInt(Entry::concurrency)
            .sum();
    return Math.max(1, entry.concurrency * Math.min(limitOf(entry), wanted) / wanted);
  }

  private static int limitOf(Entry entry) {
    return entry.takesGroup ? MOST_LINKED_SLOTS : MOST_OTHER_SLOTS;
  }
}
