package io.nuvec.distributed.spring;

import static io.nuvec.distributed.spring.Instances.eventually;

import com.zaxxer.hikari.HikariDataSource;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.GroupListener;
import io.nuvec.distributed.spring.template.GroupTemplate;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Requests that wait for a change of members hold every connection, and the change needs the store.
 */
class BusyPoolTest {
  private static final int CALLERS = 12;

  static class Application {
    @Bean
    HikariDataSource pool(@Value("${nuvec-test.url}") String url) {
      HikariDataSource pool = new HikariDataSource();
      pool.setJdbcUrl(url);
      return pool;
    }

    @GroupListener("size")
    int size(Group group) {
      return group.size();
    }
  }

  @Test
  void aShutdownTakesItsUsualTimeWhileTransactionsCallTheTemplate(@TempDir Path folder)
      throws Exception {
    String url = "jdbc:h2:" + folder.resolve("shared");
    System.setProperty("nuvec-test.url", url);
    AtomicBoolean done = new AtomicBoolean();
    ExecutorService threads = Executors.newCachedThreadPool();
    try (Instances instances = new Instances(folder, Application.class)) {
      var staying = instances.join("a", "elastic.store=jdbc");
      var leaving = instances.join("b", "elastic.store=jdbc");
      HikariDataSource pool = staying.getBean(HikariDataSource.class);
      GroupTemplate template = staying.getBean(GroupTemplate.class);
      TransactionTemplate transaction =
          new TransactionTemplate(new DataSourceTransactionManager(pool));
      AtomicInteger size = new AtomicInteger();
      List<Future<?>> callers = new ArrayList<>();
      for (int i = 0; i < CALLERS; i++) {
        callers.add(
            threads.submit(
                () -> {
                  while (!done.get()) {
                    transaction.executeWithoutResult(
                        status -> size.set(template.invokeAll("size", null, int.class).get(0)));
                  }
                }));
      }
      eventually()
          .until(
              () ->
                  size.get() == 2 && pool.getHikariPoolMXBean().getThreadsAwaitingConnection() > 0);

      Future<?> closing = threads.submit(leaving::close);

      eventually().atMost(Duration.ofSeconds(5)).until(() -> size.get() == 1);
      done.set(true);
      closing.get();
      for (Future<?> caller : callers) {
        caller.get();
      }
    } finally {
      done.set(true);
      threads.shutdownNow();
      System.clearProperty("nuvec-test.url");
      new JdbcTemplate(new DriverManagerDataSource(url)).execute("SHUTDOWN");
    }
  }
}
