package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.config.SettingValue;
import io.nuvec.distributed.internal.store.Stores;
import io.nuvec.distributed.spring.JdbcStoreProperties.InitializeSchema;
import java.util.Locale;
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
    SettingValue setting = ConfigAccess.of(config).raw().find(Setting.ELASTIC_STORE).orElse(null);
    if (setting == null || ConfigAccess.of(config).isStandalone()) {
      return config;
    }
    if (bean != null) {
      return config.toBuilder().elasticStore(bean).build();
    }
    String kind = setting.text().toLowerCase(Locale.ROOT);
    if (kind.equals("jdbc")) {
      return config.toBuilder().elasticStore(jdbc(setting, beans, initializeSchema)).build();
    }
    if (kind.equals("kubernetes")) {
      // A missing client or service account must fail the start, which the group no longer can.
      Stores.open(kind).close();
    }
    return config;
  }

  private static RosterStore jdbc(SettingValue setting, BeanFactory beans, InitializeSchema mode) {
    DataSource dataSource = beans.getBeanProvider(DataSource.class).getIfUnique();
    if (dataSource == null) {
      throw new DistributedConfigurationException(
          setting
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
