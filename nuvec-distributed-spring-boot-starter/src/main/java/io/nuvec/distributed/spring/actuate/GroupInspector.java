package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupStatus;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.internal.lifecycle.MemberChange;
import io.nuvec.distributed.spring.internal.Inspected;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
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

  /** Looks again if a generation formed meanwhile, or a peer could get another member's id. */
  Report report() {
    while (true) {
      long generation = group.generation();
      Report report = look();
      if (group.generation() == generation) {
        return report;
      }
    }
  }

  private Report look() {
    GroupHealth health = group.health();
    boolean changing = !health.isUp() && runtime.isUpOrChanging();
    Map<String, Object> facts = new LinkedHashMap<>(health.details());
    facts.put("rank", group.rank());
    facts.put("size", group.size());
    facts.put("generation", group.generation());
    List<Member> members = group.generation() == 0 ? List.of() : group.members();
    facts.put("members", describe(members));
    facts.put(
        "peers", health.peers().stream().map(peer -> describe(peer, health, members)).toList());
    List<Integer> missing = runtime.missingRanks();
    if (!health.isUp() && !missing.isEmpty()) {
      facts.put("missing", missing);
    }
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

  /** Apart from health, since it changes with every call. */
  Map<String, Object> status() {
    GroupStatus status = group.status();
    Map<String, Object> facts = new LinkedHashMap<>();
    status.straggler().ifPresent(member -> facts.put("straggler", member.id()));
    facts.put("progress", status.members().stream().map(GroupInspector::describe).toList());
    return facts;
  }

  List<String> recentCalls() {
    return runtime.recentCalls();
  }

  List<Map<String, Object>> changes() {
    return runtime.changes().stream().map(GroupInspector::describe).toList();
  }

  private static List<Map<String, Object>> describe(List<Member> members) {
    List<Map<String, Object>> all = new ArrayList<>();
    for (Member member : members) {
      Map<String, Object> facts = new LinkedHashMap<>();
      facts.put("rank", all.size());
      facts.put("id", member.id());
      member.address().ifPresent(address -> facts.put("address", address));
      member.version().ifPresent(version -> facts.put("version", version));
      all.add(facts);
    }
    return all;
  }

  private static Map<String, Object> describe(
      GroupHealth.Peer peer, GroupHealth health, List<Member> members) {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("rank", peer.rank());
    if (peer.rank() < members.size()) {
      facts.put("id", members.get(peer.rank()).id());
    }
    facts.put("state", peer.state().name());
    facts.put("transport", peer.transport());
    health.silenceOf(peer.rank()).ifPresent(silence -> facts.put("silence-ms", silence.toMillis()));
    return facts;
  }

  private static Map<String, Object> describe(GroupStatus.MemberStatus status) {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("rank", status.rank());
    facts.put("id", status.member().id());
    facts.put("silence-ms", status.silence().toMillis());
    facts.put("collectives", status.collectives());
    status.call().ifPresent(call -> facts.put("call", call));
    return facts;
  }

  private static Map<String, Object> describe(MemberChange change) {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("generation", change.generation());
    facts.put("time", change.time().truncatedTo(ChronoUnit.MILLIS).toString());
    facts.put("member", change.member().id());
    change.member().version().ifPresent(version -> facts.put("version", version));
    facts.put("change", change.kind().name().toLowerCase(Locale.ROOT));
    facts.put("cause", change.cause());
    return facts;
  }

  /** The group at one moment, in types that JSON and JMX can carry. */
  record Report(boolean isUp, Map<String, Object> facts) {}
}
