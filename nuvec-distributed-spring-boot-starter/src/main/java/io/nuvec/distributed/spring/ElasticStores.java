package io.nuvec.distributed.spring;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.env.ConfigurableEnvironment;

/** Completes the settings with the store that the application's beans provide. */
final class ElasticStores {
  private ElasticStores() {}

  /**
   * A {@link RosterStore} bean takes the place of any store that a setting names. It is the weakest
   * way of finding ranks, so a launcher's hostfile replaces it as it replaces that setting.
   */
  static GroupConfig configure(
      ConfigurableEnvironment environment, ListableBeanFactory beans, JdbcStoreProperties jdbc) {
    RosterStore bean = beans.getBeanProvider(RosterStore.class).getIfAvailable();
    GroupConfig.Builder weakest = ApplicationClass.asGroupName(beans);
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
      return config.toBuilder()
          .elasticStore(JdbcStores.create(setting.description(), beans, jdbc))
          .build();
    }
    if (setting.kind().equals("kubernetes")) {
      // A missing client or service account must fail the start, which the group no longer can.
      setting.tryOpening();
    }
    return config;
  }
}
