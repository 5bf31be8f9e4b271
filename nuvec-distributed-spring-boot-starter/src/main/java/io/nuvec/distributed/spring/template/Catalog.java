package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.collective.SubGroups;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The pools that the ranks agree on, from the listeners that each has. */
final class Catalog {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);

  /** Each takes a link's buffers for every peer, as a sub-group does. */
  private static final int MOST_LINKED_SLOTS = SubGroups.MOST_OPEN;

  /** Slots are numbered in 16 bits. */
  private static final int MOST_OTHER_SLOTS = 32_768;

  private final Map<String, Entry> byName = new TreeMap<>();

  /** What the ranks have of one listener. Its concurrency is their lowest. */
  private record Entry(String name, int concurrency, boolean takesGroup, int ranks) {
    Entry and(Entry other) {
      int lowest = Math.min(concurrency, other.concurrency);
      return new Entry(name, lowest, takesGroup || other.takesGroup, ranks + other.ranks);
    }
  }

  record PoolPlan(String lane, int slots, boolean needsLinks) {}

  static void encode(Encoder out, Listeners listeners) {
    out.u16(listeners.all().size());
    for (Listener listener : listeners.all()) {
      out.text(listener.name()).u16(listener.concurrency()).flag(listener.takesGroup());
    }
  }

  /** Reads one rank's listeners. */
  void add(Decoder in) throws ProtocolException {
    for (int left = in.u16(); left > 0; left--) {
      Entry entry = new Entry(in.text(), in.u16(), in.flag(), 1);
      byName.merge(entry.name(), entry, Entry::and);
    }
  }

  /** The ordered pool comes first. A listener has one of its own if all ranks give it one. */
  List<PoolPlan> plan(int ranks, Listeners own) {
    List<Entry> concurrent =
        byName.values().stream()
            .filter(one -> one.concurrency() > 0 && one.ranks() == ranks)
            .toList();
    List<PoolPlan> plans = new ArrayList<>();
    plans.add(new PoolPlan(Lane.ORDERED, 1, byName.values().stream().anyMatch(Entry::takesGroup)));
    for (Entry entry : concurrent) {
      int wanted =
          concurrent.stream()
              .filter(other -> other.takesGroup() == entry.takesGroup())
              .mapToInt(Entry::concurrency)
              .sum();
      int limit = entry.takesGroup() ? MOST_LINKED_SLOTS : MOST_OTHER_SLOTS;
      int slots = Math.max(1, entry.concurrency() * Math.min(limit, wanted) / wanted);
      if (slots < entry.concurrency()) {
        log.warn(
            "listener '{}' runs {} invocations at once, not {}: listeners of its kind share {} slots",
            entry.name(),
            slots,
            entry.concurrency(),
            limit);
      }
      plans.add(new PoolPlan(entry.name(), slots, entry.takesGroup()));
    }
    own.all().forEach(listener -> logDisagreement(listener, ranks));
    return plans;
  }

  private void logDisagreement(Listener own, int ranks) {
    Entry agreed = Objects.requireNonNull(byName.get(own.name()));
    int concurrency = agreed.ranks() == ranks ? agreed.concurrency() : 0;
    if (concurrency < own.concurrency()) {
      log.warn(
          "listener '{}' runs {}, since another rank does not give it a concurrency of {}",
          own.name(),
          concurrency == 0 ? "in the common order" : concurrency + " at once",
          own.concurrency());
    }
  }
}
