package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.GroupListener;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/** One {@link GroupListener} method. */
record ListenerMethod(
    String name,
    int concurrency,
    boolean interruptible,
    Object bean,
    Method method,
    List<Type> parameters,
    ListenerStatistics statistics) {
  private static final int MAX_CONCURRENCY = 1024;

  /** Throws an {@link IllegalStateException} if the method cannot be a listener. */
  static ListenerMethod of(GroupListener mark, Object bean, Class<?> type, Method method) {
    List<Type> parameters =
        Arrays.stream(method.getGenericParameterTypes())
            .map(parameter -> GenericTypeResolver.resolveType(parameter, type))
            .toList();
    checkSynchronous(method, type);
    long groups = parameters.stream().filter(Group.class::equals).count();
    if (groups > 1 || parameters.size() - groups > 1) {
      throw invalid(method, "may take only one request and one Group. Put the rest in a record");
    }
    if (mark.concurrency() < 0 || mark.concurrency() > MAX_CONCURRENCY) {
      throw invalid(
          method,
          "has a concurrency of %d. Give 1 to %d, or leave it out"
              .formatted(mark.concurrency(), MAX_CONCURRENCY));
    }
    Method invocable =
        Modifier.isStatic(method.getModifiers())
            ? method
            : AopUtils.selectInvocableMethod(method, bean.getClass());
    ReflectionUtils.makeAccessible(invocable);
    return new ListenerMethod(
        mark.value(),
        mark.concurrency(),
        mark.interruptible(),
        bean,
        invocable,
        parameters,
        new ListenerStatistics(mark.value()));
  }

  static IllegalStateException invalid(Method method, String problem) {
    return new IllegalStateException("the @GroupListener " + method + " " + problem + ".");
  }

  boolean takesGroup() {
    return parameters.contains(Group.class);
  }

  /** Throws whatever the method throws. */
  @Nullable Object call(Payload request, @Nullable Group group, Payloads payloads)
      throws Throwable {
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

  /** Any of these would report success before the work was done. */
  private static void checkSynchronous(Method method, Class<?> type) {
    String rule = "must finish its work before it returns. ";
    Class<?> result = method.getReturnType();
    if (Future.class.isAssignableFrom(result)
        || CompletionStage.class.isAssignableFrom(result)
        || java.util.concurrent.Flow.Publisher.class.isAssignableFrom(result)
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null) {
      throw invalid(method, rule + "Return the result itself, not a " + result.getSimpleName());
    }
    if (Arrays.stream(method.getParameterTypes())
        .anyMatch(parameter -> parameter.getName().equals("kotlin.coroutines.Continuation"))) {
      throw invalid(method, rule + "Take 'suspend' away, and use runBlocking in it");
    }
    if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
        || AnnotatedElementUtils.hasAnnotation(type, Async.class)) {
      throw invalid(method, rule + "Take @Async away, and give it a concurrency");
    }
  }
}
