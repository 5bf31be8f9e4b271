package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.Group;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ReflectionUtils;

/** An application's {@link GroupListener} methods, by name. */
final class Listeners {
  private static final int MAX_NAME_LENGTH = 200;

  private final Map<String, Listener> byName = new TreeMap<>();
  private final Payloads payloads;

  /** Finds them by the beans' types, and creates those beans if they are lazy. */
  Listeners(ConfigurableListableBeanFactory beans, Payloads payloads) {
    this.payloads = payloads;
    for (String beanName : beans.getBeanNamesForType(Object.class)) {
      Class<?> type =
          ScopedProxyUtils.isScopedTarget(beanName)
              ? null
              : AutoProxyUtils.determineTargetClass(beans, beanName);
      if (type != null && AnnotationUtils.isCandidateClass(type, GroupListener.class)) {
        MethodIntrospector.selectMethods(type, Listeners::annotation)
            .forEach((method, mark) -> add(mark.value(), beans.getBean(beanName), type, method));
      }
    }
  }

  static void checkName(String name) {
    if (name.isBlank() || name.length() > MAX_NAME_LENGTH) {
      throw new IllegalArgumentException(
          "'%s' is no listener name. Use 1 to %d characters.".formatted(name, MAX_NAME_LENGTH));
    }
  }

  /** Runs the listener, and throws whatever it throws. Gives its result, if a caller wants it. */
  byte[] run(Invocation invocation, Group group) throws Throwable {
    Listener listener = byName.get(invocation.listener());
    if (listener == null) {
      throw new IllegalStateException(
          "there is no such @GroupListener here, only %s. Every rank needs it."
              .formatted(byName.keySet()));
    }
    Object result = listener.call(invocation.payload(), group, payloads);
    return switch (invocation.results()) {
      case NONE -> Payloads.EMPTY;
      case OWN ->
          invocation.origin() == group.rank() ? payloads.write(result, "result") : Payloads.EMPTY;
      case ALL -> payloads.writeLimited(result, "result");
    };
  }

  private static @Nullable GroupListener annotation(Method method) {
    return AnnotatedElementUtils.findMergedAnnotation(method, GroupListener.class);
  }

  private void add(String name, Object bean, Class<?> type, Method method) {
    checkName(name);
    List<Type> parameters =
        Arrays.stream(method.getGenericParameterTypes())
            .map(parameter -> GenericTypeResolver.resolveType(parameter, type))
            .toList();
    long groups = parameters.stream().filter(Group.class::equals).count();
    if (groups > 1 || parameters.size() - groups > 1) {
      throw invalid(method, "may take only one request and one Group. Put the rest in a record");
    }
    if (Future.class.isAssignableFrom(method.getReturnType())
        || CompletionStage.class.isAssignableFrom(method.getReturnType())) {
      throw invalid(method, "must finish its work before it returns. Return the result itself");
    }
    Method invocable =
        Modifier.isStatic(method.getModifiers())
            ? method
            : AopUtils.selectInvocableMethod(method, bean.getClass());
    ReflectionUtils.makeAccessible(invocable);
    Listener rival = byName.put(name, new Listener(bean, invocable, parameters));
    if (rival != null) {
      throw invalid(method, "shares the name '" + name + "' with " + rival.method + ". Rename one");
    }
  }

  private static IllegalStateException invalid(Method method, String problem) {
    return new IllegalStateException("the @GroupListener " + method + " " + problem + ".");
  }

  private record Listener(Object bean, Method method, List<Type> parameters) {
    @Nullable Object call(byte[] request, Group group, Payloads payloads) throws Throwable {
      @Nullable Object[] arguments = new Object[parameters.size()];
      for (int i = 0; i < arguments.length; i++) {
        Type type = parameters.get(i);
        arguments[i] = type.equals(Group.class) ? group : payloads.read(request, type, "request");
      }
      try {
        return method.invoke(bean, arguments);
      } catch (InvocationTargetException e) {
        throw e.getTargetException();
      }
    }
  }
}
