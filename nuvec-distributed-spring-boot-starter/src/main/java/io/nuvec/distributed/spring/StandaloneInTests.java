package io.nuvec.distributed.spring;

import static org.springframework.core.env.StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;

import java.util.List;
import java.util.Map;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.PropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;

/**
 * Keeps a test's context out of the group that the application's settings lead to, which may be a
 * running service. Only Spring's test framework loads this class.
 */
final class StandaloneInTests implements ContextCustomizerFactory {
  @Override
  public ContextCustomizer createContextCustomizer(
      Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
    return Customizer.INSTANCE;
  }

  /** One instance, since customizers are part of the key under which contexts are cached. */
  private enum Customizer implements ContextCustomizer {
    INSTANCE;

    /** Weaker than what a test sets, and stronger than variables and the application's files. */
    @Override
    public void customizeContext(
        ConfigurableApplicationContext context, MergedContextConfiguration test) {
      PropertySource<?> standalone =
          new MapPropertySource(
              "the default under Spring's test framework",
              Map.of("nuvec.distributed.standalone", "true"));
      MutablePropertySources sources = context.getEnvironment().getPropertySources();
      if (sources.contains(SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME)) {
        sources.addBefore(SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME, standalone);
      } else {
        sources.addLast(standalone);
      }
    }
  }
}
