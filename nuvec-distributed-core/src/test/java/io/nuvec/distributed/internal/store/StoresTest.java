package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.DistributedConfigurationException;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class StoresTest {
  @Test
  void inPlainJavaTheJdbcStoreAsksForADataSource() {
    assertThatThrownBy(() -> Stores.open("jdbc"))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContaining("new JdbcRosterStore(dataSource)");
  }

  @Test
  void withoutItsClientTheKubernetesStoreNamesTheDependency() throws Exception {
    URL[] core = {Stores.class.getProtectionDomain().getCodeSource().getLocation()};
    try (URLClassLoader bare = new URLClassLoader(core, ClassLoader.getPlatformClassLoader())) {
      Class<?> stores = bare.loadClass(Stores.class.getName());
      assertThatThrownBy(() -> stores.getMethod("open", String.class).invoke(null, "kubernetes"))
          .cause()
          .hasMessageContaining("needs the dependency io.fabric8:kubernetes-client");
    }
  }

  @Test
  void keysNeverChangeSinceEveryVersionMustFindTheSameRecord() {
    assertThat(RecordKey.of("my-app")).isEqualTo("my-app");
    assertThat(RecordKey.of("My App")).isEqualTo("sha256.96c6f41782b14e46f0f195428b9db172");
  }

  @Test
  void aStoreThatHangsCostsABoundedNumberOfThreadsAndServesAgainLater() {
    StoreCalls calls = new StoreCalls("the store", Duration.ofMillis(20));
    CountDownLatch hang = new CountDownLatch(1);
    for (int i = 0; i < StoreCalls.MAX_OVERDUE; i++) {
      assertThatIOException()
          .isThrownBy(() -> calls.run(() -> hang.await(1, TimeUnit.MINUTES)))
          .withMessageContaining("the store did not answer");
    }
    assertThatIOException()
        .isThrownBy(() -> calls.run(() -> true))
        .withMessageContaining("has not answered the last 16 calls");

    hang.countDown();
    await().ignoreExceptionsInstanceOf(IOException.class).until(() -> calls.run(() -> true));
  }
}
