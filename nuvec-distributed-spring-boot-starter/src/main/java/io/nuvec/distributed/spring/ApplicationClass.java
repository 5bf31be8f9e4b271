package io.nuvec.distributed.spring;

import io.nuvec.distributed.config.GroupConfig;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/**
 * Names an elastic group that has no other name, so that two applications on one store stay apart.
 * It goes by the beans, since the class with {@code main} may be a launcher's or a server's.
 */
final class ApplicationClass {
  private static final List<Class<? extends Annotation>> MARKS =
      List.of(EnableAutoConfiguration.class, SpringBootConfiguration.class);

  private ApplicationClass() {}

  /** Settings in which the application's class, if there is one, is {@code elastic.name}. */
  static GroupConfig.Builder asGroupName(ListableBeanFactory beans) {
    GroupConfig.Builder builder = GroupConfig.builder();
    find(beans)
        .map(type -> Map.of("nuvec.distributed.elastic.name", type.getName()))
        .ifPresent(name -> builder.read("the application's class", name::get));
    return builder;
  }

  private static Optional<Class<?>> find(ListableBeanFactory beans) {
    return MARKS.stream()
        .flatMap(
            mark -> typesOf(beans).filter(type -> AnnotatedElementUtils.hasAnnotation(type, mark)))
        .findFirst();
  }

  private static Stream<Class<?>> typesOf(ListableBeanFactory beans) {
    return Stream.of(beans.getBeanDefinitionNames())
        .map(name -> beans.getType(name, /* allowFactoryBeanInit= */ false))
        .filter(Objects::nonNull)
        .map(ClassUtils::getUserClass);
  }
}
