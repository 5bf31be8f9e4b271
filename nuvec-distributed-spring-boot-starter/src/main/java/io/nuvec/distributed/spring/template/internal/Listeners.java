package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.GroupListener;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;

/** An application's {@link GroupListener} methods, by name. */
public final class Listeners {
  private static final int MAX_NAME_LENGTH = 200;

  private final Map<String, ListenerMethod> byName = new TreeMap<>();
  private final Payloads payloads;

  /** One for all, as callers' mistakes must not make meters without end. */
  private final ListenerStatistics ofUnknownNames = new ListenerStatistics("(unknown)");

  /** Finds them by the beans' types, and creates those beans if they are lazy. */
  public Listeners(ConfigurableListableBeanFactory beans, Payloads payloads) {
    this.payloads = payloads;
    for (String beanName : beans.getBeanNamesForType(Object.class)) {
      Class<?> type =
          ScopedProxyUtils.isScopedTarget(beanName)
              ? null
              : AutoProxyUtils.determineTargetClass(beans, beanName);
      if (type != null && AnnotationUtils.isCandidateClass(type, GroupListener.class)) {
        MethodIntrospector.selectMethods(type, Listeners::annotation)
            .forEach((method, mark) -> add(mark, beans.getBean(beanName), type, method));
      }
    }
  }

  static void checkName(String name) {
    if (name.isBlank() || name.length() > MAX_NAME_LENGTH) {
      throw new IllegalArgumentException(
          "'%s' is no listener name. Use 1 to %d characters.".formatted(name, MAX_NAME_LENGTH));
    }
  }

  Collection<ListenerMethod> all() {
    return byName.values();
  }

  /** The pool whose slots that listener's requests wait for. */
  String poolOf(String name) {
    return concurrencyOf(name) > 0 ? name : Pool.ORDERED;
  }

  int concurrencyOf(String name) {
    ListenerMethod listener = byName.get(name);
    return listener == null ? 0 : listener.concurrency();
  }

  boolean isInterruptible(String name) {
    ListenerMethod listener = byName.get(name);
    return listener != null && listener.interruptible();
  }

  ListenerStatistics statisticsOf(String name) {
    ListenerMethod listener = byName.get(name);
    return listener == null ? ofUnknownNames : listener.statistics();
  }

  Stream<ListenerStatistics> statistics() {
    return Stream.concat(all().stream().map(ListenerMethod::statistics), Stream.of(ofUnknownNames));
  }

  /** Runs the listener, and throws whatever it throws. Gives its result, if a caller wants it. */
  Payload run(Invocation invocation, int rank, @Nullable Group group) throws Throwable {
    ListenerMethod listener = byName.get(invocation.listener());
    if (listener == null) {
      throw new IllegalStateException(
          "there is no such @GroupListener here, only %s. Every rank needs it."
              .formatted(byName.keySet()));
    }
    Object result = listener.call(invocation.payload(), group, payloads);
    return switch (invocation.results()) {
      case NONE -> Payload.NULL;
      case OWN -> invocation.origin() == rank ? payloads.write(result, "result") : Payload.NULL;
      case ALL, SETTLED -> payloads.writeToSend(result, "result");
    };
  }

  private static @Nullable GroupListener annotation(Method method) {
    return AnnotatedElementUtils.findMergedAnnotation(method, GroupListener.class);
  }

  private void add(GroupListener mark, Object bean, Class<?> type, Method method) {
    checkName(mark.value());
    ListenerMethod rival = byName.put(mark.value(), ListenerMethod.of(mark, bean, type, method));
    if (rival != null) {
      throw ListenerMethod.invalid(
          method, "shares the name '" + mark.value() + "' with " + rival.method() + ". Rename one");
    }
  }
}
