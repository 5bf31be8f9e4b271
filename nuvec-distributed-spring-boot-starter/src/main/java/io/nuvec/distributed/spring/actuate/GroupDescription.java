package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import java.util.LinkedHashMap;
import java.util.Map;

/** What health and the endpoint both say of a group, in types that JSON and JMX can carry. */
final class GroupDescription {
  private GroupDescription() {}

  static Map<String, Object> of(Group group, GroupHealth health) {
    Map<String, Object> facts = new LinkedHashMap<>(health.details());
    facts.put("rank", group.rank());
    facts.put("size", group.size());
    facts.put("generation", group.generation());
    facts.put("peers", health.peers().stream().map(GroupDescription::of).toList());
    health.cause().ifPresent(cause -> facts.put("error", cause.toString()));
    return facts;
  }

  private static Map<String, Object> of(GroupHealth.Peer peer) {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("rank", peer.rank());
    facts.put("state", peer.state().name());
    facts.put("transport", peer.transport());
    return facts;
  }
}
