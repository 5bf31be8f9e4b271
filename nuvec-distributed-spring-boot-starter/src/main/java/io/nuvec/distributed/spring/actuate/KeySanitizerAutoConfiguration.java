package io.nuvec.distributed.spring.actuate;

import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Hides {@code nuvec.distributed.key} in Actuator's endpoints, whatever {@code show-values} says.
 * It applies with the group turned off too, since other ranks may use the same key.
 */
@AutoConfiguration
@ConditionalOnClass(SanitizingFunction.class)
public final class KeySanitizerAutoConfiguration {
  KeySanitizerAutoConfiguration() {}

  /** First, because Actuator stops at the first function that changes a value. */
  @Bean
  @Order(Ordered.HIGHEST_PRECEDENCE)
  KeySanitizer nuvecKeySanitizer(ConfigurableEnvironment environment) {
    return new KeySanitizer(environment);
  }
}
