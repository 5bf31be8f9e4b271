package io.nuvec.distributed.djl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.engine.Engine;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.net.NetworkInterface;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Three JVMs with PyTorch's engine, which run a test's lambdas. Ranks cannot be threads, as the
 * engine allows one backward pass in a JVM. The processes serve all tests, and end with this JVM.
 */
final class RankProcesses implements BeforeEachCallback, AfterEachCallback {
  private static final Duration LIMIT = Duration.ofSeconds(90);
  private static final String RESULT = "result:";
  private static final List<Child> children = new ArrayList<>();

  interface Task<T> extends Callable<T>, Serializable {}

  interface Work<T> extends Serializable {
    T run(Group group) throws Exception;
  }

  interface Action extends Serializable {
    void run(Group group) throws Exception;
  }

  @Override
  public void beforeEach(ExtensionContext context) throws Exception {
    Prerequisites.requireCi("PyTorch's engine");
    assertThat(NetworkInterface.networkInterfaces().map(NetworkInterface::getName))
        .as("the network that DJL could reach")
        .containsOnly("lo");
    children.removeIf(child -> !child.process().isAlive());
    while (children.size() < 3) {
      Child child = newProcess();
      children.add(child);
      if (children.size() == 1) {
        // The first unpacks the native libraries for all.
        child.awaitLine("ready", LIMIT);
      }
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (context.getExecutionException().isPresent()) {
      children.forEach(Child::close);
    }
  }

  /** Forms a group of that size, and returns each rank's result. */
  <T> List<T> call(int size, Work<T> work) throws Exception {
    List<Map<String, String>> ranks = LocalRanks.of(size).properties();
    for (int rank = 0; rank < size; rank++) {
      Map<String, String> settings = ranks.get(rank);
      start(
          rank,
          () -> {
            try (Group group =
                Distributed.connect(GroupConfig.builder().read("test", settings::get).build())) {
              return work.run(group);
            }
          });
    }
    List<T> results = new ArrayList<>();
    for (int rank = 0; rank < size; rank++) {
      results.add(this.<T>result(rank));
    }
    return results;
  }

  void run(int size, Action action) throws Exception {
    call(
        size,
        group -> {
          action.run(group);
          return true;
        });
  }

  void start(int process, Task<?> task) throws IOException {
    children.get(process).writeLine(encode(task));
  }

  String awaitLine(int process, String text) throws InterruptedException {
    return children.get(process).awaitLine(text, LIMIT);
  }

  void kill(int... processes) {
    Arrays.stream(processes)
        .forEach(process -> children.get(process).process().toHandle().destroyForcibly());
    Arrays.stream(processes).forEach(process -> children.get(process).close());
  }

  /** Waits until new processes are ready in the places of those that were killed. */
  void restart(int... processes) throws InterruptedException {
    Arrays.stream(processes).forEach(process -> children.set(process, newProcess()));
    for (int process : processes) {
      awaitLine(process, "ready");
    }
  }

  private static Child newProcess() {
    Path cache = Path.of(System.getProperty("user.home"), ".cache", "nuvec-distributed", "djl");
    // With a small young generation, garbage does not look like growth of resident memory.
    return Child.start(
        Child.java(
            "-Xmn16m", "-cp", System.getProperty("java.class.path"), RankProcesses.class.getName()),
        Map.of("DJL_OFFLINE", "true", "DJL_CACHE_DIR", "" + cache, "OMP_NUM_THREADS", "1"));
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  <T> T result(int process) throws Exception {
    Object result =
        decode(children.get(process).awaitLine(RESULT, LIMIT).substring(RESULT.length()));
    if (result instanceof Throwable thrown) {
      throw new AssertionError("process " + process + " threw " + thrown, thrown);
    }
    return (T) result;
  }

  public static void main(String[] arguments) throws Exception {
    System.out.println(Engine.getInstance().getEngineName() + " is ready");
    BufferedReader tasks = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = tasks.readLine(); line != null; line = tasks.readLine()) {
      Object result;
      try {
        result = ((Task<?>) decode(line)).call();
      } catch (Exception | AssertionError e) {
        result = e;
      }
      System.out.println(RESULT + encode(result));
    }
  }

  private static String encode(Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  private static Object decode(String text) throws IOException, ClassNotFoundException {
    return new ObjectInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(text)))
        .readObject();
  }
}
