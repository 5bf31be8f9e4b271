package io.nuvec.distributed.spring.template.internal;

import java.lang.annotation.Annotation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/** A method of a bean that an annotation marks as a listener. */
public record BeanMethod<A extends Annotation>(
    A mark, Object bean, Method method, List<Type> parameters, Type result) {
  private static final int MAX_CONCURRENCY = 1024;

  /**
   * Finds them by the beans' types, and creates those beans if they are lazy.
   *
   * @throws IllegalStateException if one could return before its work is done
   */
  public static <A extends Annotation> List<BeanMethod<A>> findAll(
      ConfigurableListableBeanFactory beans, Class<A> annotation) {
    MethodIntrospector.MetadataLookup<A> markOf =
        method -> AnnotatedElementUtils.findMergedAnnotation(method, annotation);
    List<BeanMethod<A>> found = new ArrayList<>();
    for (String name : beans.getBeanNamesForType(Object.class)) {
      Class<?> type =
          ScopedProxyUtils.isScopedTarget(name)
              ? null
              : AutoProxyUtils.determineTargetClass(beans, name);
      if (type != null && AnnotationUtils.isCandidateClass(type, annotation)) {
        MethodIntrospector.selectMethods(type, markOf)
            .forEach((method, mark) -> found.add(of(mark, beans.getBean(name), type, method)));
      }
    }
    return found;
  }

  /** Throws whatever the method throws. */
  public @Nullable Object call(@Nullable Object... arguments) throws Throwable {
    try {
      return method.invoke(bean, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }

  /** The error for a method that cannot be a listener. */
  public IllegalStateException invalid(String problem) {
    return new IllegalStateException(
        "the @%s %s %s.".formatted(mark.annotationType().getSimpleName(), method, problem));
  }

  /** Returns what the annotation gives, if it is in range. */
  public int checkConcurrency(int concurrency, int least) {
    if (concurrency < least || concurrency > MAX_CONCURRENCY) {
      throw invalid(
          "has a concurrency of %d. Give 1 to %d, or leave it out"
              .formatted(concurrency, MAX_CONCURRENCY));
    }
    return concurrency;
  }

  private static <A extends Annotation> BeanMethod<A> of(
      A mark, Object bean, Class<?> type, Method method) {
    Method invocable =
        Modifier.isStatic(method.getModifiers())
            ? method
            : AopUtils.selectInvocableMethod(method, bean.getClass());
    ReflectionUtils.makeAccessible(invocable);
    List<Type> parameters =
        Arrays.stream(method.getGenericParameterTypes())
            .map(parameter -> GenericTypeResolver.resolveType(parameter, type))
            .toList();
    Type result = GenericTypeResolver.resolveType(method.getGenericReturnType(), type);
    BeanMethod<A> found = new BeanMethod<>(mark, bean, invocable, parameters, result);
    found.checkSynchronous(method, type);
    return found;
  }

  /** Any of these would report success before the work was done. */
  private void checkSynchronous(Method declared, Class<?> type) {
    String rule = "must finish its work before it returns. ";
    Class<?> returned = declared.getReturnType();
    if (Future.class.isAssignableFrom(returned)
        || CompletionStage.class.isAssignableFrom(returned)
        || Flow.Publisher.class.isAssignableFrom(returned)
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(returned) != null) {
      throw invalid(rule + "Return the result itself, not a " + returned.getSimpleName());
    }
    if (Arrays.stream(declared.getParameterTypes())
        .anyMatch(parameter -> parameter.getName().equals("kotlin.coroutines.Continuation"))) {
      throw invalid(rule + "Take 'suspend' away, and use runBlocking in it");
    }
    if (AnnotatedElementUtils.hasAnnotation(declared, Async.class)
        || AnnotatedElementUtils.hasAnnotation(type, Async.class)) {
      throw invalid(rule + "Take @Async away, and give it a concurrency");
    }
  }
}
