package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Fails the start if the core's version is not the starter's. The starter uses internal types of
 * the core, which change between versions, so this runs before any bean and uses none of them.
 */
final class CoreVersionCheck
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  @Override
  public void initialize(ConfigurableApplicationContext context) {
    String starter = versionOf(CoreVersionCheck.class);
    String core = versionOf(Group.class);
    if (starter != null && core != null && !starter.equals(core)) {
      throw new VersionsDiffer(
          "nuvec-distributed-spring-boot-starter is version %s, but nuvec-distributed-core is %s."
              .formatted(starter, core));
    }
  }

  /** Null for classes outside a jar, as in an IDE. */
  private static @Nullable String versionOf(Class<?> type) {
    return type.getPackage().getImplementationVersion();
  }

  static final class VersionsDiffer extends IllegalStateException {
    VersionsDiffer(String message) {
      super(message);
    }
  }

  static final class Analyzer extends AbstractFailureAnalyzer<VersionsDiffer> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, VersionsDiffer cause) {
      return new FailureAnalysis(
          cause.getMessage(),
          "Give both jars the same version. The starter brings its own core, so look for another"
              + " dependency on nuvec-distributed-core, as with 'mvn dependency:tree'.",
          cause);
    }
  }
}
