package io.nuvec.distributed.spring.actuate;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/**
 * Makes the health contributor on Boot 3. Its health types are reached by reflection, because they
 * are in an older version of a jar that this module compiles against.
 */
final class Boot3HealthIndicator implements FactoryBean<Object> {
  static final String INDICATOR = "org.springframework.boot.actuate.health.HealthIndicator";
  private static final String HEALTH = "org.springframework.boot.actuate.health.Health";

  /** A provider, since Spring creates a factory early just to learn its type. */
  private final ObjectProvider<GroupInspector> inspector;

  Boot3HealthIndicator(ObjectProvider<GroupInspector> inspector) {
    this.inspector = inspector;
  }

  @Override
  public Class<?> getObjectType() {
    return type(INDICATOR);
  }

  @Override
  public Object getObject() throws ReflectiveOperationException {
    MethodType signature = MethodType.methodType(Object.class, GroupInspector.class);
    return MethodHandleProxies.asInterfaceInstance(
        getObjectType(),
        MethodHandles.lookup()
            .findStatic(Boot3HealthIndicator.class, "health", signature)
            .bindTo(inspector.getObject()));
  }

  static Object health(GroupInspector inspector) throws ReflectiveOperationException {
    GroupInspector.Report now = inspector.checkHealth();
    Object builder = type(HEALTH).getMethod(now.isUp() ? "up" : "down").invoke(null);
    builder.getClass().getMethod("withDetails", Map.class).invoke(builder, now.facts());
    return builder.getClass().getMethod("build").invoke(builder);
  }

  private static Class<?> type(String name) {
    return ClassUtils.resolveClassName(name, Boot3HealthIndicator.class.getClassLoader());
  }

  /** The rule of Boot's {@code ConditionalOnEnabledHealthIndicator}, which has moved too. */
  static final class Enabled implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      Environment environment = context.getEnvironment();
      return environment.getProperty(
          "management.health.nuvec-distributed.enabled",
          Boolean.class,
          environment.getProperty("management.health.defaults.enabled", Boolean.class, true));
    }
  }
}
