package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.StoreServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A process that reads a record with a heap of 64 MB. */
final class SmallHeap {
  private SmallHeap() {}

  public static void main(String[] arguments) {
    try {
      StoreServer.ofThisProcess().read(StoreContract.NAME);
    } catch (IOException e) {
      System.out.println(e.getMessage());
    }
    System.exit(0);
  }

  static void assertRefusesRecord(Map<String, String> variables) throws InterruptedException {
    List<String> command = Child.java(SmallHeap.class);
    command.addAll(1, List.of("-Xmx64m", "-XX:+ExitOnOutOfMemoryError"));
    try (Child reader = Child.start(command, variables)) {
      assertThat(reader.awaitExit(StoreContract.LIMIT)).as(reader::output).isZero();
      assertThat(reader.output()).contains("more than the limit of 4194304 bytes");
    }
  }
}
