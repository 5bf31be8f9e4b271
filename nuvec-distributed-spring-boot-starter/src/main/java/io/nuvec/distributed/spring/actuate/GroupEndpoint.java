package io.nuvec.distributed.spring.actuate;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Decorators;
import io.nuvec.distributed.internal.group.HandleSource;
import io.nuvec.distributed.internal.lifecycle.Generations;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Shows the topology, each link's transport and the recent calls. It changes nothing. */
@Endpoint(id = "nuvec")
final class GroupEndpoint {
  private final Group group;

  GroupEndpoint(Group group) {
    this.group = group;
  }

  @ReadOperation
  Map<String, Object> group() {
    GroupDescription now = GroupDescription.of(group);
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("status", now.isUp() ? "UP" : "DOWN");
    facts.putAll(now.facts());
    facts.put("recentCalls", recentCalls());
    return facts;
  }

  private List<String> recentCalls() {
    HandleSource own = Decorators.unwrap(group);
    if (own instanceof Generations rejoining) {
      return rejoining.recentCalls();
    }
    return own instanceof Communicator formed ? formed.recentCalls() : List.of();
  }
}
