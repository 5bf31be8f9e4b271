package io.nuvec.distributed.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nuvec.distributed.internal.link.RecordQueue.Entry;
import io.nuvec.distributed.internal.util.Threads;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The cipher here stamps each record with its nonce, and only a lock keeps that count right. */
class RecordQueueTest {
  private int nonce;
  private int alteredRecord = -1;
  private final RecordQueue queue =
      new RecordQueue(
          (input, output) -> {
            if (nonce++ == alteredRecord) {
              throw new IOException("altered");
            }
            output.memory.setBits(0, Integer.BYTES, input.end);
            output.end = nonce;
          });

  @Test
  void eachRecordGetsTheNonceOfItsPlaceWhicheverThreadTakesIt() throws Exception {
    Thread helper =
        Threads.start(
            "helper",
            () -> {
              while (!Thread.interrupted()) {
                queue.transformIfFree();
              }
            });
    try {
      Random random = new Random(1);
      for (int added = 0, removed = 0; removed < 200_000; ) {
        if (queue.size() < RecordQueue.CAPACITY && random.nextBoolean()) {
          queue.filling().input.end = ++added;
          queue.add();
        }
        Entry first = queue.first(/* helped= */ random.nextInt(8) > 0);
        if (first != null) {
          assertThat(first.output.end).isEqualTo(++removed);
          assertThat(first.output.memory.getBits(0, Integer.BYTES)).isEqualTo(removed);
          queue.removeFirst();
        }
      }
    } finally {
      helper.interrupt();
      helper.join();
    }
  }

  @Test
  void aFailureComesAfterTheRecordsBeforeItAndStopsTheCipher() throws IOException {
    alteredRecord = 1;
    for (int i = 0; i < 3; i++) {
      queue.add();
      queue.transformIfFree();
    }

    assertThat(queue.first(/* helped= */ true)).isNotNull();
    queue.removeFirst();
    assertThatIOException().isThrownBy(() -> queue.first(/* helped= */ true));
    assertThatIOException().isThrownBy(() -> queue.first(/* helped= */ false));
    assertThat(nonce).isEqualTo(2);
  }
}
