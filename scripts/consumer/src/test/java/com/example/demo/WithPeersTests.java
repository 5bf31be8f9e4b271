package com.example.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.testing.LocalRanks;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** A test that asks for other ranks is not kept alone. */
@SpringBootTest(properties = "nuvec.distributed.startup=background")
@DirtiesContext
@Timeout(60)
class WithPeersTests {
  @DynamicPropertySource
  static void rankZero(DynamicPropertyRegistry properties) {
    LocalRanks.of(3).properties().get(0).forEach((name, value) -> properties.add(name, () -> value));
  }

  @Test
  void theGroupHasThem(@Autowired Group group) {
    assertThat(group.size()).isEqualTo(3);
  }
}
