package io.nuvec.distributed.internal.store;

import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.nuvec.distributed.DistributedConfigurationException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps each group's record in a ConfigMap. Only this store touches fabric8's optional client. */
final class KubernetesStore implements Stores.Opened {
  private static final String VERSION = "version";
  private static final String ROSTER = "roster";
  private static final Pattern VERSION_TEXT = Pattern.compile("[1-9]\\d{0,17}");
  private static final int ATTEMPTS = 10;

  private final KubernetesLimits limits = new KubernetesLimits();
  private final KubernetesClient client;
  private final String description;
  private final StoreCalls calls;

  private KubernetesStore(Config config) {
    description =
        "the store kubernetes (namespace %s at %s)"
            .formatted(config.getNamespace(), config.getMasterUrl());
    calls = new StoreCalls(description);
    client =
        new KubernetesClientBuilder()
            .withConfig(config)
            .withHttpClientBuilderConsumer(http -> http.addOrReplaceInterceptor("limits", limits))
            .build();
  }

  /** Uses the pod's service account, or outside a cluster the current context of a kubeconfig. */
  static Stores.Opened open() {
    try {
      return open(Config.autoConfigure(null));
    } catch (KubernetesClientException e) {
      throw new DistributedConfigurationException(
          "the store kubernetes could not set up its client: " + describe(e), e);
    }
  }

  static Stores.Opened open(Config config) {
    if (config.getNamespace() == null
        && config.getMasterUrl().startsWith(Config.DEFAULT_MASTER_URL)) {
      throw new DistributedConfigurationException(
          "the store kubernetes found neither a pod's service account nor a kubeconfig. Outside a"
              + " cluster, set KUBECONFIG or use a store such as file:FOLDER.");
    }
    config.setNamespace(requireNonNullElse(config.getNamespace(), "default"));
    // A write that is sent again after its answer was lost would conflict with itself.
    config.setRequestRetryBackoffLimit(0);
    config.setRequestTimeout((int) StoreCalls.LIMIT.toMillis());
    return new KubernetesStore(config);
  }

  @Override
  public Optional<Entry> read(String name) throws IOException {
    return call(name, () -> entryOf(get(name)));
  }

  @Override
  public boolean compareAndSet(String name, long version, String text) throws IOException {
    return call(
        name,
        () -> {
          for (int attempt = 1; ; attempt++) {
            ConfigMap stored = get(name);
            if (entryOf(stored).map(Entry::version).orElse(0L) != version) {
              return false;
            }
            try {
              put(name, stored, new Entry(version + 1, text));
              return true;
            } catch (KubernetesClientException e) {
              // Look again: somebody who only changed a label causes a conflict too.
              if (e.getCode() != HTTP_CONFLICT || attempt == ATTEMPTS) {
                throw e;
              }
            }
          }
        });
  }

  private @Nullable ConfigMap get(String name) {
    return client.configMaps().withName(configMapOf(name)).get();
  }

  /** An update carries the resourceVersion that was read. Without one it would overwrite. */
  private void put(String name, @Nullable ConfigMap stored, Entry entry) {
    ConfigMap next = stored == null ? newConfigMap(name) : stored;
    Map<String, String> data = new HashMap<>(requireNonNullElse(next.getData(), Map.of()));
    data.put(VERSION, Long.toString(entry.version()));
    data.put(ROSTER, entry.text());
    next.setData(data);
    if (stored == null) {
      client.configMaps().resource(next).create();
    } else {
      client.configMaps().resource(next).update();
    }
  }

  private static ConfigMap newConfigMap(String name) {
    ObjectMeta metadata = new ObjectMeta();
    metadata.setName(configMapOf(name));
    metadata.setLabels(Map.of("app.kubernetes.io/managed-by", "nuvec-distributed"));
    ConfigMap map = new ConfigMap();
    map.setMetadata(metadata);
    return map;
  }

  /**
   * An empty ConfigMap is no record yet, so one that is made beforehand needs no right to create.
   */
  private static Optional<Entry> entryOf(@Nullable ConfigMap map) throws IOException {
    if (map == null || map.getData() == null || map.getData().isEmpty()) {
      return Optional.empty();
    }
    String version = map.getData().getOrDefault(VERSION, "");
    String text = map.getData().get(ROSTER);
    if (text == null || !VERSION_TEXT.matcher(version).matches()) {
      throw new IOException(
          ("the ConfigMap %s is damaged or is not a roster: it must hold a number under \"%s\" and a"
                  + " text under \"%s\". Delete it, or give the group another name.")
              .formatted(map.getMetadata().getName(), VERSION, ROSTER));
    }
    return Optional.of(new Entry(Long.parseLong(version), text));
  }

  private static String configMapOf(String name) {
    return "nuvec-" + RecordKey.of(name);
  }

  private <T> T call(String name, Callable<T> requests) throws IOException {
    return calls.run(
        () -> {
          limits.checkNotPaused();
          try {
            return requests.call();
          } catch (KubernetesClientException e) {
            limits.throwIfTheCause();
            String advice =
                e.getCode() == HTTP_FORBIDDEN
                    ? ". Bind the service account to a Role that may create ConfigMaps, and get and"
                        + " update "
                        + configMapOf(name)
                        + "."
                    : "";
            throw new IOException(describe(e) + advice, e);
          }
        });
  }

  private static String describe(KubernetesClientException e) {
    if (e.getStatus() != null) {
      return e.getStatus().getMessage();
    }
    return e.getMessage() + (e.getCause() == null ? "" : " (" + e.getCause() + ")");
  }

  @Override
  public void close() {
    client.close();
  }

  @Override
  public String toString() {
    return description;
  }
}
