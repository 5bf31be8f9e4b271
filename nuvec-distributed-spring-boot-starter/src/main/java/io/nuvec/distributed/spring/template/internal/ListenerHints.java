package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.annotation.ReflectiveProcessor;

/**
 * Tells Spring's AOT processing that a listener is called, and its payloads bound, by reflection.
 */
public final class ListenerHints implements ReflectiveProcessor {
  private final BindingReflectionHintsRegistrar binding = new BindingReflectionHintsRegistrar();

  @Override
  public void registerReflectionHints(ReflectionHints hints, AnnotatedElement element) {
    if (element instanceof Method method) {
      hints.registerMethod(method, ExecutableMode.INVOKE);
      binding.registerReflectionHints(hints, method.getGenericReturnType());
      Arrays.stream(method.getGenericParameterTypes())
          .filter(type -> !type.equals(Group.class))
          .forEach(type -> binding.registerReflectionHints(hints, type));
    }
  }
}
