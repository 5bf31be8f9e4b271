package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.group.Decorators;
import io.nuvec.distributed.internal.lifecycle.Generations;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What health, the endpoint and the gauges say of a group at one moment.
 *
 * @param changing whether an elastic group is between two generations for a join or a goodbye
 */
record GroupDescription(Group group, GroupHealth health, boolean changing) {
  static GroupDescription of(Group group) {
    GroupHealth health = group.health();
    return new GroupDescription(
        group,
        health,
        !health.isUp()
            && Decorators.unwrap(group) instanceof Generations rejoining
            && rejoining.isUpOrChanging());
  }

  boolean isUp() {
    return health.isUp() || changing;
  }

  boolean isSpare() {
    return "spare".equals(health.details().get("place"));
  }

  /** In types that JSON and JMX can carry. */
  Map<String, Object> facts() {
    Map<String, Object> facts = new LinkedHashMap<>(health.details());
    facts.put("rank", group.rank());
    facts.put("size", group.size());
    facts.put("generation", group.generation());
    if (Decorators.unwrap(group) instanceof Generations rejoining && rejoining.isElastic()) {
      facts.put("members", group.generation() == 0 ? List.of() : describe(group.members()));
    }
    facts.put("peers", health.peers().stream().map(GroupDescription::describe).toList());
    health
        .cause()
        .ifPresent(
            cause ->
                facts.put(
                    changing ? "changing" : "error",
                    changing ? String.valueOf(cause.getMessage()) : cause.toString()));
    return facts;
  }

  private static List<Map<String, Object>> describe(List<Member> members) {
    List<Map<String, Object>> all = new ArrayList<>();
    for (Member member : members) {
      Map<String, Object> facts = new LinkedHashMap<>();
      facts.put("rank", all.size());
      facts.put("id", member.id());
      member.address().ifPresent(address -> facts.put("address", address));
      all.add(facts);
    }
    return all;
  }

  private static Map<String, Object> describe(GroupHealth.Peer peer) {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("rank", peer.rank());
    facts.put("state", peer.state().name());
    facts.put("transport", peer.transport());
    return facts;
  }
}
