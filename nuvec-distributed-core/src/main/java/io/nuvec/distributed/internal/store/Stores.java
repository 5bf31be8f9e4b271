package io.nuvec.distributed.internal.store;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.elastic.RosterStore;
import java.nio.file.Path;

/** Opens the store that the setting {@code elastic.store} names. */
public final class Stores {
  private static final String SETTING = "nuvec.distributed.elastic.store";
  private static final String FILE = "file:";

  private Stores() {}

  /** A store that its opener must close. Its {@code toString} names it for a log or an error. */
  public interface Opened extends RosterStore, AutoCloseable {
    @Override
    void close();
  }

  /**
   * Opens a store without calling it, so this succeeds while the store is down.
   *
   * @param location the setting's value, already checked: {@code file:PATH} or a store's name
   */
  public static Opened open(String location) {
    if (location.startsWith(FILE)) {
      return new FileStore(Path.of(location.substring(FILE.length())).toAbsolutePath());
    }
    return switch (location) {
      case "kubernetes" -> openKubernetes();
      case "jdbc" ->
          throw new DistributedConfigurationException(
              SETTING
                  + "=jdbc needs the DataSource of a Spring application. In plain Java, give"
                  + " GroupConfig.Builder.elasticStore a new JdbcRosterStore(dataSource).");
      default -> throw new IllegalArgumentException("no store is named " + location);
    };
  }

  private static Opened openKubernetes() {
    try {
      return KubernetesStore.open();
    } catch (NoClassDefFoundError e) {
      throw new DistributedConfigurationException(
          SETTING + "=kubernetes needs the dependency io.fabric8:kubernetes-client.", e);
    }
  }
}
