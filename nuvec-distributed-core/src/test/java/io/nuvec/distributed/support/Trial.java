package io.nuvec.distributed.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.FreePorts;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Closes what a test of failures opened, and has the checks that such tests share. */
public final class Trial implements AfterEachCallback, AutoCloseable {
  /** For what should happen at once, on a machine that may be busy. */
  public static final Duration SOON = Duration.ofSeconds(10);

  public static final String KEY = "the key that these trials share";

  private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();

  public <T extends AutoCloseable> T own(T resource) {
    opened.add(resource);
    return resource;
  }

  public List<Group> form(Rings rings, int size) {
    return form(rings, FreePorts.ring(size, 1));
  }

  public List<Group> form(Rings rings, List<List<HostPort>> hosts) {
    return Ranks.times(hosts.size(), rank -> own(rings.join(rank, hosts, 0)));
  }

  /** Rank 0 dials through the proxy. */
  public List<Group> form(Rings rings, List<List<HostPort>> hosts, Proxy proxy) {
    return Ranks.times(
        hosts.size(), rank -> own(rings.join(rank, rank == 0 ? proxy.reroute(hosts) : hosts, 0)));
  }

  /** Starts one rank's forming on a thread. */
  public FutureTask<Group> join(Rings rings, int rank, List<List<HostPort>> hosts) {
    FutureTask<Group> forming = Ranks.start(() -> own(rings.join(rank, hosts, 0)));
    opened.add(() -> forming.cancel(true));
    return forming;
  }

  /** Starts a call on a thread, and gives what it throws or null. */
  public static FutureTask<Throwable> attempt(Runnable call) {
    return Ranks.start(() -> catchThrowable(call::run));
  }

  public static <T> T result(FutureTask<T> task) throws Exception {
    return task.get(SOON.toSeconds(), TimeUnit.SECONDS);
  }

  public static <T> List<T> results(List<FutureTask<T>> tasks) {
    return Ranks.map(tasks, Trial::result);
  }

  public static void eventually(Callable<Boolean> condition) {
    await().atMost(SOON).pollInterval(Duration.ofMillis(5)).until(condition);
  }

  /** Connects as soon as something listens there. */
  public Socket connect(HostPort address) {
    return await()
        .atMost(SOON)
        .pollInterval(Duration.ofMillis(5))
        .ignoreExceptions()
        .until(() -> own(new Socket(address.host(), address.port())), Socket::isConnected);
  }

  /** Four strangers: one closes at once, one stays silent, one speaks HTTP and one sends zeros. */
  public void pester(HostPort address) throws IOException {
    connect(address).close();
    connect(address);
    connect(address).getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
    connect(address).getOutputStream().write(new byte[1000]);
  }

  /** Throws if the port is taken. */
  public static ServerSocket listen(HostPort address) throws IOException {
    return new ServerSocket(address.port(), 50, InetAddress.getByName(address.host()));
  }

  public static DistributedException awaitDown(Group group) {
    eventually(() -> !group.health().isUp());
    return group.health().cause().orElseThrow();
  }

  public static void assertSums(List<? extends Group> groups) {
    int size = groups.size();
    Ranks.each(
        groups,
        group -> {
          int[] data = {group.rank(), 1};
          group.allSum(data);
          assertThat(data).containsExactly(size * (size - 1) / 2, size);
        });
  }

  public static void assertBlames(Throwable thrown, int rank, String text) {
    assertThat(thrown)
        .isInstanceOfSatisfying(
            PeerFailedException.class, e -> assertThat(e.rank()).as("%s", e).isEqualTo(rank))
        .hasMessageContaining(text);
  }

  /** What the library logs while the action runs. */
  public static String logOf(Runnable action) {
    PrintStream before = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      action.run();
    } finally {
      System.setErr(before);
    }
    return log.toString(UTF_8);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    close();
  }

  @Override
  public void close() {
    Ranks.each(List.copyOf(opened), AutoCloseable::close);
  }
}
