package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.util.ClassUtils;

/** Makes the store {@code jdbc} from the application's beans. */
final class JdbcStores {
  private static final List<String> EMBEDDED_DRIVERS =
      List.of(
          "org.h2.Driver",
          "org.hsqldb.jdbc.JDBCDriver",
          "org.apache.derby.iapi.jdbc.AutoloadedDriver",
          "org.sqlite.JDBC");
  private static final Pattern IN_MEMORY =
      Pattern.compile(
          "jdbc:(h2:(mem|nioMem)\\w*:.*|hsqldb:mem:.*|derby:memory:.*|sqlite:(|.*(:memory:|mode=memory).*))");

  private JdbcStores() {}

  /** The text names the setting that asked for this store, for errors. */
  static RosterStore create(
      String setting, ListableBeanFactory beans, JdbcStoreProperties properties) {
    DataSource dataSource = findDataSource(setting, beans);
    if (isInThisProcess(dataSource)) {
      throw new DistributedConfigurationException(
          setting
              + ": the database is in this process's memory, so every replica would be a group of one."
              + " Set spring.datasource.url to a database that all replicas share. On one machine, set"
              + " nuvec.distributed.elastic.store=file:roster. To run alone, set nuvec.distributed.standalone=true.");
    }
    boolean createTable =
        switch (properties.initializeSchema()) {
          case ALWAYS -> true;
          case EMBEDDED -> EmbeddedDatabaseConnection.isEmbedded(dataSource);
          case NEVER -> false;
        };
    boolean hasSpringJdbc = isPresent("org.springframework.jdbc.datasource.DelegatingDataSource");
    RosterStore store;
    try {
      store =
          new JdbcRosterStore(
              hasSpringJdbc ? PrimaryDataSource.of(dataSource) : dataSource,
              properties.table(),
              createTable);
    } catch (IllegalArgumentException e) {
      throw new DistributedConfigurationException(
          "nuvec.distributed.elastic.jdbc.table: " + e.getMessage(), e);
    }
    // Beans are destroyed in reverse, so this comes after the group and before the DataSource.
    if (beans instanceof DefaultSingletonBeanRegistry registry) {
      registry.registerDisposableBean("nuvecRosterStore", store::release);
    }
    return store;
  }

  private static DataSource findDataSource(String setting, ListableBeanFactory beans) {
    List<String> marked =
        Stream.of(beans.getBeanNamesForType(DataSource.class))
            .filter(name -> beans.findAnnotationOnBean(name, NuvecDataSource.class) != null)
            .toList();
    if (marked.size() > 1) {
      throw new DistributedConfigurationException(
          "%s: the beans %s are all marked @NuvecDataSource. Mark only one."
              .formatted(setting, marked));
    }
    DataSource dataSource =
        marked.isEmpty()
            ? beans.getBeanProvider(DataSource.class).getIfUnique()
            : beans.getBean(marked.get(0), DataSource.class);
    if (dataSource == null) {
      throw new DistributedConfigurationException(
          setting
              + ": the application has no DataSource bean, or several and none is primary. Add"
              + " spring-boot-starter-jdbc and set spring.datasource.url, or mark the one to use"
              + " @NuvecDataSource.");
    }
    return dataSource;
  }

  /**
   * Connects only if there is a driver for such a database, so that one that is down delays no
   * start.
   */
  private static boolean isInThisProcess(DataSource dataSource) {
    if (EMBEDDED_DRIVERS.stream().noneMatch(JdbcStores::isPresent)) {
      return false;
    }
    try (Connection connection = dataSource.getConnection()) {
      return IN_MEMORY.matcher(String.valueOf(connection.getMetaData().getURL())).matches();
    } catch (SQLException | RuntimeException down) {
      // One in memory is never down. The group waits for any other, and says why.
      return false;
    }
  }

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, JdbcStores.class.getClassLoader());
  }
}
