package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.spring.internal.Inspected;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;

/**
 * What health, the endpoint and the gauges say of the group. It reports what this rank already
 * knows, since a check that made a call would put the ranks out of step.
 */
record GroupInspector(Group group, GroupRuntime runtime, ObjectProvider<Inspected> parts) {

  /** As {@link #report}, and frees the links and ports of a generation that is down. */
  Report checkHealth() {
    Report report = report();
    if (!report.isUp() && runtime instanceof GroupRuntime.Following following) {
      following.evict();
    }
    return report;
  }

  Report report() {
    GroupHealth health = group.health();
    boolean changing = !health.isUp() && runtime.isUpOrChanging();
    Map<String, Object> facts = new LinkedHashMap<>(health.details());
    facts.put("rank", group.rank());
    facts.put("size", group.size());
    facts.put("generation", group.generation());
    if (runtime.isElastic()) {
      facts.put("members", group.generation() == 0 ? List.of() : describe(group.members()));
    }
    facts.put("peers", health.peers().stream().map(GroupInspector::describe).toList());
    if (changing) {
      health.cause().ifPresent(cause -> facts.put("changing", String.valueOf(cause.getMessage())));
    } else {
      health.cause().ifPresent(cause -> facts.put("error", cause.toString()));
    }
    Optional<String> notReady = health.isUp() || changing ? whyNotReady() : Optional.empty();
    notReady.ifPresent(why -> facts.put("notReady", why));
    parts.forEach(part -> part.addHealth(facts));
    return new Report((health.isUp() || changing) && notReady.isEmpty(), facts);
  }

  boolean isUp() {
    return runtime.isUpOrChanging() && whyNotReady().isEmpty();
  }

  private Optional<String> whyNotReady() {
    return parts.stream().map(Inspected::whyNotReady).filter(why -> !why.isEmpty()).findFirst();
  }

  List<String> recentCalls() {
    return runtime.recentCalls();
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

  /** The group at one moment, in types that JSON and JMX can carry. */
  record Report(boolean isUp, Map<String, Object> facts) {}
}
