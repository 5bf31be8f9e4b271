package io.nuvec.distributed.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.testing.LocalRanks;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextManager;

/**
 * Drives the test framework itself, as Spring's extension needs a later JUnit than this build's.
 */
class StandaloneInTestsTest {
  @Configuration
  @ImportAutoConfiguration(NuvecDistributedAutoConfiguration.class)
  static class Service {}

  @SpringBootTest(
      classes = Service.class,
      properties = {
        "nuvec.distributed.startup=background",
        "spring.config.import=classpath:service.properties"
      })
  static class Plain {}

  static class WithPeers extends Plain {
    @DynamicPropertySource
    static void rankZero(DynamicPropertyRegistry properties) {
      Map<String, String> rank = LocalRanks.of(3).properties().get(0);
      rank.forEach((name, value) -> properties.add(name, () -> value));
    }
  }

  @Test
  void aTestIsAloneWhateverTheApplicationsFilesSay() {
    assertThat(sizeOfGroupIn(Plain.class)).isOne();
  }

  @Test
  void aTestThatAsksForPeersHasThem() {
    assertThat(sizeOfGroupIn(WithPeers.class)).isEqualTo(3);
  }

  private static int sizeOfGroupIn(Class<?> test) {
    TestContext context = new TestContextManager(test).getTestContext();
    try {
      return context.getApplicationContext().getBean(Group.class).size();
    } finally {
      context.markApplicationContextDirty(null);
    }
  }
}
