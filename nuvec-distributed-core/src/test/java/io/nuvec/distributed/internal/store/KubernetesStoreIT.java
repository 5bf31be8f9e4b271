package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.Config;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.support.KubernetesApi;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(KubernetesApi.TAG)
class KubernetesStoreIT extends StoreContract<KubernetesApi> {
  @Override
  KubernetesApi start() throws Exception {
    KubernetesApi api = KubernetesApi.start();
    api.allowNames(ODD_NAMES);
    return api;
  }

  @Override
  void clear() throws InterruptedException {
    server.kubectl("delete", "configmap", "nuvec-app", "--ignore-not-found");
  }

  @Test
  void theDocumentedManifestsPassAValidationThatRefusesAMisspeltField() throws Exception {
    String manifests = KubernetesApi.documentedManifests();
    assertThat(server.apply(manifests, "--dry-run=server")).contains("deployment.apps/app");
    assertThatThrownBy(
            () ->
                server.apply(manifests.replace("readinessProbe", "readyProbe"), "--dry-run=server"))
        .hasMessageContaining("unknown field");
  }

  @Test
  void aNameThatTheRoleLacksIsAnErrorThatGivesTheRule() {
    assertThatIOException()
        .isThrownBy(() -> store.read("other"))
        .withMessageContainingAll("namespace shop", "forbidden", "get and update nuvec-other");
  }

  @Test
  void aConfigMapOfSomebodyElseIsAnErrorAndIsNotOverwritten() throws Exception {
    server.kubectl("create", "configmap", "nuvec-app", "--from-literal=version=latest");

    assertThatIOException()
        .isThrownBy(() -> store.compareAndSet(NAME, 0, "text"))
        .withMessageContaining("the ConfigMap nuvec-app is damaged or is not a roster");
    assertThat(field("{.data}")).isEqualTo("{\"version\":\"latest\"}");
  }

  @Test
  void anEmptyConfigMapIsUsedAndKeepsItsLabels() throws Exception {
    server.kubectl("create", "configmap", "nuvec-app");
    assertThat(store.compareAndSet(NAME, 0, "first")).isTrue();
    server.kubectl("label", "configmap", "nuvec-app", "team=checkout");

    assertThat(store.compareAndSet(NAME, 1, "second")).isTrue();
    assertThat(field("{.metadata.labels.team}")).isEqualTo("checkout");
  }

  @Test
  void aRecordPastTheServersLimitIsAnErrorAndLosesNothing() throws IOException {
    store.compareAndSet(NAME, 0, "kept");
    assertThatIOException()
        .isThrownBy(() -> store.compareAndSet(NAME, 1, "x".repeat(1_100_000)))
        .withMessageContaining("1048576 bytes");
    assertThat(store.read(NAME)).contains(new Entry(1, "kept"));
  }

  @Test
  void aTokenThatIsReplacedIsReadAgain() throws Exception {
    Prerequisites.requireFullRun();
    store.compareAndSet(NAME, 0, "kept");
    server.kubectl("delete", "serviceaccount", KubernetesApi.APP);
    // The server remembers a good token for some seconds.
    await()
        .atMost(LIMIT)
        .untilAsserted(() -> assertThatIOException().isThrownBy(() -> store.read(NAME)));

    server.kubectl("create", "serviceaccount", KubernetesApi.APP);
    server.issueToken(KubernetesApi.APP);
    assertRecovers(new Entry(1, "kept"));
  }

  @Test
  void outsideAClusterNoClientIsMade() {
    assertThatThrownBy(() -> KubernetesStore.open(Config.empty()))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContaining("neither a pod's service account nor a kubeconfig");
  }

  private String field(String path) throws InterruptedException {
    return server.kubectl("get", "configmap", "nuvec-app", "--output=jsonpath=" + path);
  }
}
