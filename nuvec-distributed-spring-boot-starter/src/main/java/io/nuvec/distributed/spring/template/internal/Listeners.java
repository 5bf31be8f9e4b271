package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.GroupListener;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** An application's listeners, by name. */
public final class Listeners {
  private static final int MAX_NAME_LENGTH = 200;

  private final Map<String, Listener> byName = new TreeMap<>();
  private final Map<String, ListenerStatistics> statistics = new TreeMap<>();
  private final List<Catalog.Entry> entries = new ArrayList<>();
  private final Payloads payloads;

  /** One for all, as callers' mistakes must not make meters without end. */
  private final ListenerStatistics ofUnknownNames = new ListenerStatistics("(unknown)");

  /** The beans' {@link GroupListener} methods, and the listeners of the extensions. */
  public Listeners(
      ConfigurableListableBeanFactory beans, List<Extension> extensions, Payloads payloads) {
    this.payloads = payloads;
    BeanMethod.findAll(beans, GroupListener.class)
        .forEach(method -> add(Listener.of(method, payloads)));
    extensions.forEach(extension -> extension.listeners().forEach(this::add));
  }

  static void checkName(String name) {
    if (name.isBlank() || name.length() > MAX_NAME_LENGTH) {
      throw new IllegalArgumentException(
          "'%s' is no listener name. Use 1 to %d characters.".formatted(name, MAX_NAME_LENGTH));
    }
  }

  Collection<Listener> all() {
    return byName.values();
  }

  List<Catalog.Entry> entries() {
    return entries;
  }

  /** The pool whose slots that listener's requests wait for. */
  String poolOf(String name) {
    return concurrencyOf(name) > 0 ? name : Pool.ORDERED;
  }

  int concurrencyOf(String name) {
    Listener listener = byName.get(name);
    return listener == null ? 0 : listener.concurrency();
  }

  boolean isInterruptible(String name) {
    Listener listener = byName.get(name);
    return listener != null && listener.interruptible();
  }

  ListenerStatistics statisticsOf(String name) {
    return statistics.getOrDefault(name, ofUnknownNames);
  }

  Stream<ListenerStatistics> statistics() {
    return Stream.concat(statistics.values().stream(), Stream.of(ofUnknownNames));
  }

  /**
   * Whether this rank's listener cannot take that value. One of its declared class needs no trial.
   */
  boolean misfits(String name, @Nullable Object value, Payload payload) {
    Listener listener = byName.get(name);
    boolean isDeclared =
        listener != null
            && value != null
            && listener.requestType() instanceof Class<?> declared
            && ClassUtils.resolvePrimitiveIfNecessary(declared).equals(value.getClass());
    return !isDeclared && !objection(name, payload, /* othersReadIt= */ false).isEmpty();
  }

  /** Why this rank could not run that listener on the whole request, or nothing. */
  String objection(String name, Payload request, boolean othersReadIt) {
    Listener listener = byName.get(name);
    if (listener == null) {
      return "has no such listener, only " + byName.keySet();
    }
    Type type = listener.requestType();
    return type == null && !othersReadIt ? "" : payloads.objection(request, type);
  }

  /** Runs the listener, and throws whatever it throws. Gives its result, if a caller wants it. */
  Payload run(Invocation invocation, int rank, @Nullable Group group) throws Throwable {
    Listener listener = Objects.requireNonNull(byName.get(invocation.listener()));
    Object result = listener.handler().handle(invocation.content(), rank, group);
    return switch (invocation.results()) {
      case NONE -> Payload.NULL;
      case OWN -> invocation.origin() == rank ? payloads.write(result, "result") : Payload.NULL;
      case ALL, SETTLED -> payloads.writeToSend(result, "result");
    };
  }

  private void add(Listener listener) {
    String name = listener.name();
    checkName(name);
    Listener rival = byName.put(name, listener);
    if (rival != null) {
      throw listener
          .method()
          .invalid(
              "shares the name '" + name + "' with " + rival.method().method() + ". Rename one");
    }
    statistics.put(name, new ListenerStatistics(name));
    entries.add(
        new Catalog.Entry(
            name,
            listener.concurrency(),
            listener.takesGroup(),
            Shapes.of(listener.requestType())));
    payloads.prepare(listener.requestType(), listener.method().result());
  }
}
