package io.nuvec.distributed.spring;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Release;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;

class CoreVersionCheckIT {
  @Test
  void thisStarterRefusesTheReleasedCore() throws InterruptedException {
    String classPath =
        Release.classPath()
            .replace(
                Release.jar("starter.jar").toString(), System.getProperty("nuvec.starter.jar"));
    List<String> command =
        Child.java(
            "-cp",
            classPath,
            // A main class of the tests would define the starter's package, without its version.
            SpringApplication.class.getName(),
            "--spring.main.sources=" + NuvecDistributedAutoConfiguration.class.getName(),
            "--spring.main.web-application-type=none");

    try (Child application = Child.start(command, Map.of())) {
      assertThat(application.awaitExit(PATIENCE.multipliedBy(2))).isNotZero();
      assertThat(application.output())
          .contains(
              "APPLICATION FAILED TO START",
              "but nuvec-distributed-core is " + Release.VERSION,
              "Give both jars the same version")
          .doesNotContain("NoClassDefFoundError", "NoSuchMethodError");
    }
  }
}
