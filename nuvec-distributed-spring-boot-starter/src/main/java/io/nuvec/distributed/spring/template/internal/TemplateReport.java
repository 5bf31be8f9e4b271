package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.spring.internal.Inspected;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.util.ClassUtils;

/** What health and the endpoint say of the template. */
public record TemplateReport(Dispatcher dispatcher, GroupRuntime runtime) implements Inspected {
  @Override
  public String whyNotReady() {
    Listeners listeners = dispatcher.listeners();
    if (listeners == null) {
      return "GroupTemplate has not started";
    } else if (listeners.all().isEmpty() || dispatcher.gate.isClosedBriefly()) {
      return "";
    }
    try {
      Communicator group = runtime.communicator(Duration.ZERO);
      return group == null || !group.canOpenChild() ? "" : dispatcher.gate.whyClosed(group);
    } catch (DistributedException down) {
      return String.valueOf(down.getMessage());
    }
  }

  @Override
  public void addDetails(Map<String, Object> facts) {
    Listeners listeners = dispatcher.listeners();
    if (listeners != null) {
      facts.put("listeners", listeners.all().stream().map(TemplateReport::describe).toList());
    }
  }

  private static Map<String, Object> describe(Listener listener) {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("name", listener.name());
    facts.put("method", ClassUtils.getQualifiedMethodName(listener.method().method()));
    facts.put("concurrency", listener.concurrency());
    if (listener.requestType() != null) {
      facts.put("request", listener.requestType().getTypeName());
    }
    return facts;
  }
}
