package com.example.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

/** The test that a new project comes with. It is alone, though application.yml lists two ranks. */
@SpringBootTest
@Timeout(60)
class DemoApplicationTests {
  @Test
  void contextLoads(@Autowired Group group, @Autowired Totals totals) {
    assertThat(group.size()).isOne();
    assertThat(totals.totals()).extracting(Totals.Sale::amount).containsExactly(5);
  }
}
