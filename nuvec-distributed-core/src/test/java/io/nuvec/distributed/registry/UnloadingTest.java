package io.nuvec.distributed.registry;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.PairOfRanks;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The library in a class loader that is dropped, as when a servlet container redeploys. */
class UnloadingTest {
  @AutoClose private final PairOfRanks pair = new PairOfRanks();

  @Test
  void nothingOutlivesTheLastGroup() throws Exception {
    try (Child child = Child.start(Child.java(Container.class, pair.hosts()), Map.of())) {
      assertThat(child.awaitExit(PATIENCE.multipliedBy(2))).as(child::output).isZero();
      assertThat(child.output()).contains("sum: 3", "collected: true").doesNotContain("Error");
    }
  }

  static final class Container {
    record Other(String text) {}

    public static void main(String[] arguments) throws Exception {
      System.setProperty("test.hosts", arguments[0]);
      WeakReference<ClassLoader> loader = deployAndDrop();
      // Java 17 remembers the last record class whose methods it linked, of whichever loader.
      Other other = new Other("record");
      System.out.println(other + " " + other.hashCode() + " " + other.equals(new Other("")));
      for (int i = 0; i < 200 && loader.get() != null; i++) {
        Thread.sleep(50);
        System.gc();
      }
      System.out.println("collected: " + (loader.get() == null));
    }

    /** On this thread, which stays, so that a thread-local would hold the loader. */
    private static WeakReference<ClassLoader> deployAndDrop() throws Exception {
      List<URL> path = new ArrayList<>();
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        path.add(Path.of(entry).toUri().toURL());
      }
      try (URLClassLoader loader =
          new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
        Object application =
            loader.loadClass(Application.class.getName()).getConstructor().newInstance();
        System.out.println("sum: " + ((Callable<?>) application).call());
        return new WeakReference<>(loader);
      }
    }
  }

  /** Gets a group in each way, and closes them all. */
  public static final class Application implements Callable<Integer> {
    @Override
    public Integer call() throws Exception {
      Distributed.single().close();
      Distributed.init().close();

      String hosts = System.getProperty("test.hosts");
      System.setProperty("nuvec.distributed.rank", "0");
      System.setProperty("nuvec.distributed.ring.hosts", hosts);
      FutureTask<Void> rankOne = new FutureTask<>(() -> sumAndLeave(hosts), null);
      new Thread(rankOne).start();
      try (Group group = Distributed.init()) {
        int[] sum = {1};
        group.allSum(sum);
        // This group is then down before it is closed.
        rankOne.get();
        return sum[0];
      }
    }

    private static void sumAndLeave(String hosts) {
      try (Group group =
          Distributed.connect(GroupConfig.builder().rank(1).ringHosts(hosts).build())) {
        group.allSum(new int[] {2});
      }
    }
  }
}
