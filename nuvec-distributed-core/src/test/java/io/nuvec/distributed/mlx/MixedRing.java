package io.nuvec.distributed.mlx;

import static java.util.stream.Collectors.joining;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Mlx;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32;

/** A ring laid out as, say, {@code JMJ}: J is a Java rank in this JVM, and M a process of MLX. */
final class MixedRing implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofSeconds(60);

  private final String layout;
  private final Inputs inputs;
  private final Path directory;
  private final Path hostfile;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Map<Integer, Future<Group>> javaRanks = new HashMap<>();
  private final Map<Integer, Child> mlxRanks = new HashMap<>();
  private final ConcurrentLinkedQueue<Group> formed = new ConcurrentLinkedQueue<>();

  MixedRing(String layout, int connections, Inputs inputs, Path parent) throws IOException {
    this.layout = layout;
    this.inputs = inputs;
    directory = Files.createTempDirectory(parent, layout);
    String hosts =
        FreePorts.ring(layout.length(), connections).stream()
            .map(own -> own.stream().map(Object::toString).collect(joining("\",\"", "[\"", "\"]")))
            .collect(joining(",", "[", "]"));
    hostfile = Files.writeString(directory.resolve("hosts.json"), hosts);
  }

  static long checksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return crc.getValue();
  }

  /** Starts Java first, since MLX waits a second before it dials again. */
  MixedRing start() throws IOException, InterruptedException {
    startJava(UnaryOperator.identity());
    startMlx();
    return this;
  }

  void startJava(UnaryOperator<GroupConfig.Builder> settings) {
    for (int rank = layout.indexOf('J'); rank >= 0; rank = layout.indexOf('J', rank + 1)) {
      GroupConfig.Builder config =
          GroupConfig.builder().rank(rank).ringHostfile(hostfile).timeout(LIMIT).callTimeout(LIMIT);
      javaRanks.put(rank, threads.submit(() -> connect(settings.apply(config).build())));
    }
  }

  /** Returns as the processes begin to form their ring. */
  void startMlx() throws IOException, InterruptedException {
    startMlx("rank.py", Map.of());
  }

  void startMlx(String scriptName, Map<String, String> variables)
      throws IOException, InterruptedException {
    Path script = directory.resolve(scriptName);
    try (InputStream source = MixedRing.class.getResourceAsStream(scriptName)) {
      Files.copy(source, script);
    }
    for (int rank = layout.indexOf('M'); rank >= 0; rank = layout.indexOf('M', rank + 1)) {
      inputs.writeFor(rank, directory);
      Map<String, String> environment = new HashMap<>(variables);
      environment.putAll(Map.of("MLX_RANK", "" + rank, "MLX_HOSTFILE", hostfile.toString()));
      mlxRanks.put(
          rank, Child.start(Mlx.python(script.toString(), directory.toString()), environment));
    }
    for (Child child : mlxRanks.values()) {
      child.awaitLine("forming", LIMIT);
    }
  }

  Group group(int rank) throws InterruptedException, ExecutionException {
    return javaRanks.get(rank).get();
  }

  Child mlx(int rank) {
    return mlxRanks.get(rank);
  }

  /** Makes the call on every rank, and returns the checksum of each one's result. */
  List<Long> make(Call call) throws IOException, InterruptedException, ExecutionException {
    return make(call.toString(), group -> call.make(group, inputs));
  }

  /** The same for any line that the MLX ranks' script reads, and its counterpart in Java. */
  List<Long> make(String line, Function<Group, byte[]> inJava)
      throws IOException, InterruptedException, ExecutionException {
    for (Child child : mlxRanks.values()) {
      child.writeLine(line);
    }
    Map<Integer, Future<byte[]>> results = new HashMap<>();
    for (int rank : javaRanks.keySet()) {
      Group group = group(rank);
      results.put(rank, threads.submit(() -> inJava.apply(group)));
    }
    List<Long> checksums = new ArrayList<>();
    for (int rank = 0; rank < layout.length(); rank++) {
      checksums.add(
          results.containsKey(rank)
              ? checksum(results.get(rank).get())
              : Long.parseLong(mlx(rank).awaitLine("result ", LIMIT).replace("result ", "")));
    }
    return checksums;
  }

  @Override
  public void close() {
    mlxRanks.values().forEach(Child::close);
    threads.shutdownNow();
    formed.forEach(Group::close);
  }

  private Group connect(GroupConfig config) {
    Group group = Distributed.connect(config);
    formed.add(group);
    return group;
  }
}
