package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.net.Purpose.Role;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Faults of four processes with a key, on loopback. Rank 0's links are encrypted TCP, one of them
 * through a proxy that can alter it, and the rest are shared memory.
 */
final class ProcessFaults implements FaultInjector<ProcessFaults.Fault> {
  enum Fault {
    KILL(true),
    KILL_TWO(true),
    KILL_WHILE_FORMING(true),
    TERMINATE(true),
    EXIT_AFTER_CALL(true),
    LONG_STOP(false),
    SHORT_STOP(false),
    LATE(false),
    CLOSE(false),
    INTERRUPT(false),
    DIFFERENT_CALL(false),
    RESET(false),
    FLIPPED_BIT(false),
    REPEATED_RECORD(false),
    STRANGERS(false);

    final boolean kills;

    Fault(boolean kills) {
      this.kills = kills;
    }
  }

  private static final Path SHARED_MEMORY = Path.of("/dev/shm");

  private final Cluster cluster = new Cluster(4, /* sharedMemory= */ true);
  private final Proxy proxy = new Proxy(cluster.address(1));
  private final Random random;
  private final int timeoutMillis;

  ProcessFaults(Random random, Duration timeout) throws IOException {
    this.random = random;
    timeoutMillis = (int) timeout.toMillis();
    cluster.set(Setting.KEY, Trial.KEY).set(0, Setting.SHARED_MEMORY, false);
    cluster.route(0, 1, proxy.address());
  }

  @Override
  public Cluster cluster() {
    return cluster;
  }

  @Override
  public boolean needsCalls(Fault fault) {
    return true;
  }

  @Override
  public long sharedMemoryFiles() throws IOException {
    if (!Files.isDirectory(SHARED_MEMORY)) {
      return 0;
    }
    try (Stream<Path> files = Files.list(SHARED_MEMORY)) {
      return files.filter(file -> file.getFileName().toString().startsWith("nuvec-")).count();
    }
  }

  @Override
  public void close() throws IOException {
    try (proxy) {
      cluster.close();
    }
  }

  @Override
  public boolean inject(Fault fault) throws IOException, InterruptedException {
    int victim = fault.kills ? 2 + random.nextInt(2) : random.nextInt(4);
    switch (fault) {
      case KILL -> restart(victim);
      case KILL_TWO -> restart(2, 3);
      case KILL_WHILE_FORMING -> killWhileForming(victim);
      case TERMINATE -> {
        cluster.signal(victim, "TERM");
        cluster.awaitBlameOn(victim);
        cluster.child(victim).awaitExit(Trial.SOON);
        cluster.start(victim);
      }
      case EXIT_AFTER_CALL -> {
        cluster.exitAfterCall(victim);
        cluster.start(victim);
      }
      case LONG_STOP -> {
        cluster.signal(victim, "STOP");
        cluster.awaitBlameOn(victim);
        cluster.signal(victim, "CONT");
      }
      case SHORT_STOP -> {
        cluster.signal(victim, "STOP");
        Thread.sleep(random.nextInt(timeoutMillis / 2));
        cluster.signal(victim, "CONT");
      }
      case LATE -> cluster.order("pause " + random.nextInt(2 * timeoutMillis), List.of(victim));
      case CLOSE, INTERRUPT -> {
        cluster.order(fault.name().toLowerCase(Locale.ROOT), List.of(victim));
        cluster.awaitBlameOn(victim);
      }
      case DIFFERENT_CALL -> {
        cluster.order("differ", List.of(victim));
        awaitAllDown("CallMismatchException");
      }
      case RESET -> {
        proxy.reset(anyRole());
        awaitAllDown("lost its link");
      }
      case FLIPPED_BIT, REPEATED_RECORD -> {
        int bit = random.nextInt();
        proxy.alter(
            Set.of(anyRole()), 0, fault == Fault.FLIPPED_BIT ? Proxy.flipBit(bit) : Proxy::repeat);
        awaitAllDown("altered");
      }
      case STRANGERS -> pester(victim);
    }
    return fault != Fault.SHORT_STOP && fault != Fault.LATE && fault != Fault.STRANGERS;
  }

  private void restart(Integer... victims) {
    Arrays.stream(victims).forEach(cluster::kill);
    cluster.awaitBlameOn(victims);
    Arrays.stream(victims).forEach(cluster::start);
  }

  private void killWhileForming(int victim) throws IOException, InterruptedException {
    cluster.kill(2);
    cluster.kill(3);
    cluster.awaitBlameOn(2, 3);
    cluster.start(victim);
    pester(victim);
    Thread.sleep(random.nextInt(300));
    cluster.kill(victim);
    cluster.start(2);
    cluster.start(3);
  }

  private void pester(int rank) throws IOException {
    try (Trial strangers = new Trial()) {
      strangers.pester(cluster.address(rank));
    }
  }

  private Role anyRole() {
    return random.nextBoolean() ? Role.DATA : Role.JOIN;
  }

  private void awaitAllDown(String text) {
    assertThat(cluster.await("DOWN", cluster.ranks())).allMatch(down -> down.text().contains(text));
  }
}
