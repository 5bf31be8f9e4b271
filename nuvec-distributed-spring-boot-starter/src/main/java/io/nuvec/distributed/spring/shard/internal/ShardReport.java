package io.nuvec.distributed.spring.shard.internal;

import io.nuvec.distributed.spring.internal.Inspected;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** What health and the endpoint say of the shards. */
public record ShardReport(ShardHost host) implements Inspected {
  /**
   * A newcomer waits for its own shards too, so that a rolling update goes at the pace of the
   * loads. Later, reads can wait for a shard that is loading, and taking all members out of service
   * would not help them.
   */
  @Override
  public String whyNotReady() {
    for (ShardSet set : host.sets()) {
      ShardSet.View view = set.view();
      if (view == null) {
        return "this member has yet to be given its shards of '%s'. That needs GroupTemplate on every member, and so no MLX process"
            .formatted(set.holder.name);
      }
      BitSet missing = view.map().missing;
      if (!set.hasBeenInPlace()) {
        return set.whyMissing(
            view, missing.isEmpty() ? view.map().awaitedBy(view.group().rank()) : missing);
      } else if (view.failureToLoad(missing).isPresent()) {
        return set.whyMissing(view, missing);
      }
    }
    return "";
  }

  @Override
  public void addHealth(Map<String, Object> facts) {
    add(facts, view -> describe(view.map(), view.group().rank(), BitSet::cardinality));
  }

  @Override
  public void addDetails(Map<String, Object> facts) {
    add(facts, ShardReport::describeAll);
  }

  private void add(Map<String, Object> facts, Function<ShardSet.View, Object> description) {
    Map<String, Object> byName = new LinkedHashMap<>();
    for (ShardSet set : host.sets()) {
      ShardSet.View view = set.view();
      if (view != null) {
        byName.put(set.holder.name, description.apply(view));
      }
    }
    if (!byName.isEmpty()) {
      facts.put("shards", byName);
    }
  }

  private static Map<String, Object> describeAll(ShardSet.View view) {
    ShardMap map = view.map();
    List<Map<String, Object>> members = new ArrayList<>();
    for (int rank : map.holdings.keySet()) {
      Map<String, Object> member = new LinkedHashMap<>();
      member.put("id", view.group().members().get(rank).id());
      member.put("leaving", map.holdingsOf(rank).leaving());
      member.putAll(describe(map, rank, ShardReport::numbers));
      members.add(member);
    }
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("generation", view.group().generation());
    facts.put("count", map.count);
    facts.put("missing", numbers(map.missing));
    facts.put("members", members);
    return facts;
  }

  private static Map<String, Object> describe(
      ShardMap map, int rank, Function<BitSet, Object> format) {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("ready", format.apply(map.holdingsOf(rank).ready()));
    facts.put("loading", format.apply(map.awaitedBy(rank)));
    if (!map.holdingsOf(rank).failure().isEmpty()) {
      facts.put("error", map.holdingsOf(rank).failure());
    }
    return facts;
  }

  private static List<Integer> numbers(BitSet shards) {
    return shards.stream().boxed().toList();
  }
}
