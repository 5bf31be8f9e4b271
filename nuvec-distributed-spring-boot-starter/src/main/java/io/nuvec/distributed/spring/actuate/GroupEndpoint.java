package io.nuvec.distributed.spring.actuate;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/**
 * Shows the topology, each link's transport, how far each member has come, the last changes of
 * members and the recent calls. It changes nothing.
 */
@Endpoint(id = "nuvec")
final class GroupEndpoint {
  private final GroupInspector inspector;

  GroupEndpoint(GroupInspector inspector) {
    this.inspector = inspector;
  }

  @ReadOperation
  Map<String, Object> group() {
    GroupInspector.Report now = inspector.report();
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("status", now.isUp() ? "UP" : "DOWN");
    facts.putAll(now.facts());
    facts.putAll(inspector.status());
    inspector.parts().forEach(part -> part.addDetails(facts));
    facts.put("changes", inspector.changes());
    facts.put("recentCalls", inspector.recentCalls());
    return facts;
  }
}
