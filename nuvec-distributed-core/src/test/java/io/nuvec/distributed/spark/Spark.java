package io.nuvec.distributed.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.sql.SparkSession;

/** A running Spark, in this JVM or as a standalone cluster. Its files are in {@link #HOME}. */
final class Spark implements AutoCloseable {
  static final Path HOME = Path.of(System.getenv().getOrDefault("SPARK_HOME", "target/spark"));

  final JavaSparkContext context;
  private final Set<Long> runningTasks = ConcurrentHashMap.newKeySet();

  private Spark(SparkConf conf) {
    context = new JavaSparkContext(conf);
    context.sc().addSparkListener(new TaskTracker());
  }

  static Spark local(SparkConf conf) throws IOException {
    return new Spark(prepare(conf).setMaster("local[3]"));
  }

  /**
   * A master and two workers in this JVM, and an executor process with two slots on each worker. As
   * on a real cluster, the library is in the application's jar, behind Spark's own jars.
   */
  static Spark standalone(SparkConf conf) throws IOException {
    prepare(conf);
    Path jars = Files.createDirectory(HOME.resolve("jars"));
    Files.createFile(HOME.resolve("RELEASE"));
    String[] classPath = System.getProperty("java.class.path").split(File.pathSeparator, -1);
    for (int i = 0; i < classPath.length; i++) {
      if (classPath[i].endsWith(".jar")) {
        Files.createSymbolicLink(jars.resolve(i + ".jar"), Path.of(classPath[i]));
      }
    }
    String tests = "io/nuvec/distributed/spark";
    String application =
        jar("application.jar", "-C", "target/classes", "io", "-C", "target/test-classes", tests);
    // Spark insists on this variable, but uses it only in its own build tree.
    conf.setExecutorEnv("SPARK_SCALA_VERSION", "any");
    return new Spark(conf.setMaster("local-cluster[2,2,3072]").set("spark.jars", application));
  }

  /** Makes a jar in {@link #HOME}, and returns its path. */
  static String jar(String name, String... contents) {
    String path = HOME.resolve(name).toString();
    String[] arguments =
        Stream.concat(Stream.of("-c0f", path), Stream.of(contents)).toArray(String[]::new);
    assertThat(ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, arguments))
        .isZero();
    return path;
  }

  /** The numbers from 0, one in each partition. */
  JavaRDD<Integer> partitions(int count) {
    return context.parallelize(IntStream.range(0, count).boxed().toList(), count);
  }

  SparkSession session() {
    return SparkSession.builder()
        .config("spark.sql.warehouse.dir", HOME.resolve("tables").toString())
        .getOrCreate();
  }

  void awaitSlots(int slots) {
    await().atMost(Duration.ofMinutes(1)).until(() -> slots() == slots);
  }

  /** Slots are taken until the driver has heard that their tasks have ended. */
  int takenSlots() throws TimeoutException {
    context.sc().listenerBus().waitUntilEmpty();
    return runningTasks.size();
  }

  @Override
  public void close() {
    context.close();
  }

  private int slots() {
    return context
        .sc()
        .maxNumConcurrentTasks(context.sc().resourceProfileManager().defaultResourceProfile());
  }

  private static SparkConf prepare(SparkConf conf) throws IOException {
    assertThat(NetworkInterface.networkInterfaces().map(NetworkInterface::getName))
        .as("Spark listens on every interface, so it runs only under scripts/loopback-only")
        .containsExactly("lo");
    assertThat(HOME.toString()).as("SPARK_HOME, which is emptied").contains("target/spark");
    try (Stream<Path> old = Files.walk(Files.createDirectories(HOME))) {
      for (Path file : old.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
    Files.createDirectory(HOME);
    return conf.setAppName("test")
        .set("spark.ui.enabled", "false")
        .set("spark.local.dir", HOME.resolve("scratch").toString());
  }

  private final class TaskTracker extends SparkListener {
    @Override
    public void onTaskStart(SparkListenerTaskStart start) {
      runningTasks.add(start.taskInfo().taskId());
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd end) {
      runningTasks.remove(end.taskInfo().taskId());
    }
  }
}
