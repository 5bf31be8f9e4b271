package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.spring.JdbcStoreProperties.InitializeSchema;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.core.env.ConfigurableEnvironment;

/** Completes the settings with the store that the application's beans provide. */
final class ElasticStores {
  private ElasticStores() {}

  /**
   * A {@link RosterStore} bean takes the place of any store that a setting names. It is the weakest
   * way of finding ranks, so a launcher's hostfile replaces it as it replaces that setting.
   */
  static GroupConfig configure(
      ConfigurableEnvironment environment, BeanFactory beans, InitializeSchema initializeSchema) {
    RosterStore bean = beans.getBeanProvider(RosterStore.class).getIfAvailable();
    GroupConfig.Builder weakest = GroupConfig.builder();
    if (bean != null) {
      weakest.elasticStore(bean);
    }
    GroupConfig config = EnvironmentSettings.read(environment, weakest);
    EnvironmentSettings.Store setting = EnvironmentSettings.storeOf(config);
    if (setting == null) {
      return config;
    }
    if (bean != null) {
      return config.toBuilder().elasticStore(bean).build();
    }
    if (setting.kind().equals("jdbc")) {
      return config.toBuilder().elasticStore(jdbc(setting, beans, initializeSchema)).build();
    }
    if (setting.kind().equals("kubernetes")) {
      // A missing client or service account must fail the start, which the group no longer can.
      setting.tryOpening();
    }
    return config;
  }

  private static RosterStore jdbc(
      EnvironmentSettings.Store setting, BeanFactory beans, InitializeSchema mode) {
    DataSource dataSource = beans.getBeanProvider(DataSource.class).getIfUnique();
    if (dataSource == null) {
      throw new DistributedConfigurationException(
          setting.description()
              + ": the application has no DataSource bean, or several and none is primary. Add"
              + " spring-boot-starter-jdbc and set spring.datasource.url, or define a"
              + " JdbcRosterStore bean on the one to use.");
    }
    boolean createTable =
        switch (mode) {
          case ALWAYS -> true;
          case EMBEDDED -> EmbeddedDatabaseConnection.isEmbedded(dataSource);
          case NEVER -> false;
        };
    return new JdbcRosterStore(dataSource, createTable);
  }
}
