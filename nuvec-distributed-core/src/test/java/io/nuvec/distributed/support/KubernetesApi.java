package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.store.RecordKey;
import io.nuvec.distributed.internal.store.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A real API server, for an IT that is tagged {@link #TAG}. Its clients are the service account of
 * the manifests in examples/kubernetes/elastic.yaml, with the files and variables that a pod has.
 * In an outage the server is frozen.
 */
public final class KubernetesApi implements StoreServer {
  /** Has Maven run the test in a network namespace that has only loopback. */
  public static final String TAG = "loopback-only";

  public static final String NAMESPACE = "shop";

  /** The name of the group and of the service account in the docs. */
  public static final String APP = "app";

  private static final Duration LIMIT = Duration.ofSeconds(170);

  private final TemporaryFolder folder = TemporaryFolder.create();
  private final Child script =
      Child.start(List.of("../scripts/kubernetes-api", "serve", file("")), Map.of());
  private final List<Stores.Opened> clients = new CopyOnWriteArrayList<>();
  private String serverPid;

  private KubernetesApi() throws IOException {}

  public static KubernetesApi start() throws Exception {
    Prerequisites.requireCi("root and a Kubernetes API server");
    KubernetesApi api = new KubernetesApi();
    try {
      api.serverPid = api.script.awaitLine("ready ", LIMIT).substring("ready ".length());
      api.kubectl("create", "namespace", NAMESPACE);
      api.apply(documentedManifests());
      Files.writeString(Path.of(api.file("namespace")), NAMESPACE);
      api.issueToken(APP);
      return api;
    } catch (Exception | AssertionError e) {
      api.close();
      throw e;
    }
  }

  public static String documentedManifests() throws IOException {
    return Files.readString(Path.of("../examples/kubernetes/elastic.yaml"));
  }

  /** Replaces the token in the pod's file, as a kubelet does. */
  public void issueToken(String serviceAccount) throws Exception {
    Files.writeString(Path.of(file("token")), kubectl("create", "token", serviceAccount));
  }

  /** Applies YAML under strict validation, in which an unknown field is an error. */
  public String apply(String yaml, String... options) throws Exception {
    Path manifests = Files.writeString(Path.of(file("manifests.yaml")), yaml);
    List<String> arguments =
        new ArrayList<>(List.of("apply", "--validate=strict", "--filename=" + manifests));
    arguments.addAll(List.of(options));
    return kubectl(arguments.toArray(String[]::new));
  }

  /** Runs as an administrator, and must succeed. */
  public String kubectl(String... arguments) throws InterruptedException {
    List<String> command = new ArrayList<>(List.of(file("kubectl"), "--namespace=" + NAMESPACE));
    command.addAll(List.of(arguments));
    return succeed(command);
  }

  /** Lets the documented Role serve groups of more names than the one in the docs. */
  public void allowNames(List<String> names) throws InterruptedException {
    List<String> additions =
        names.stream()
            .map(name -> "nuvec-" + RecordKey.of(name))
            .map(
                "{\"op\": \"add\", \"path\": \"/rules/0/resourceNames/-\", \"value\": \"%s\"}"
                    ::formatted)
            .toList();
    kubectl("patch", "role", "app-roster", "--type=json", "--patch=" + additions);
  }

  @Override
  public Map<String, String> variables() {
    return Map.of(
        STORE,
        "kubernetes",
        "KUBERNETES_SERVICE_HOST",
        "127.0.0.1",
        "KUBERNETES_SERVICE_PORT",
        "6443",
        "KUBERNETES_AUTH_TRYKUBECONFIG",
        "false",
        "KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN",
        file("token"),
        "KUBERNETES_CERTS_CA_FILE",
        file("apiserver.crt"),
        "KUBENAMESPACE",
        file("namespace"));
  }

  /** The client reads each variable from a system property too, and again when a token expires. */
  @Override
  public RosterStore open() {
    variables().forEach((name, value) -> System.setProperty(propertyOf(name), value));
    Stores.Opened client = Stores.open("kubernetes");
    clients.add(client);
    return client;
  }

  @Override
  public void stop() throws InterruptedException {
    succeed(List.of("kill", "-STOP", serverPid));
  }

  @Override
  public void resume() throws InterruptedException {
    succeed(List.of("kill", "-CONT", serverPid));
  }

  @Override
  public void close() {
    clients.forEach(Stores.Opened::close);
    variables().keySet().forEach(name -> System.clearProperty(propertyOf(name)));
    script.process().destroy();
    script.process().onExit().join();
    folder.close();
  }

  private static String propertyOf(String variable) {
    return switch (variable) {
      case "KUBERNETES_AUTH_TRYKUBECONFIG" -> "kubernetes.auth.tryKubeConfig";
      case "KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN" -> "kubernetes.auth.serviceAccount.token";
      case "KUBERNETES_CERTS_CA_FILE" -> "kubernetes.certs.ca.file";
      case "KUBENAMESPACE" -> "kubenamespace";
      default -> variable;
    };
  }

  private String file(String name) {
    return folder.path().resolve(name).toString();
  }

  private static String succeed(List<String> command) throws InterruptedException {
    try (Child child = Child.start(command, Map.of())) {
      assertThat(child.awaitExit(LIMIT)).as(child::output).isZero();
      return child.output();
    }
  }
}
