package io.nuvec.distributed.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.internal.memory.BufferMemory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
  private static final int A_SIZE_OF_ITS_OWN = 1234;

  @Test
  void reusesABuffer() {
    BufferMemory buffer = BufferPool.take(A_SIZE_OF_ITS_OWN);
    BufferPool.give(buffer);

    assertThat(BufferPool.take(A_SIZE_OF_ITS_OWN)).isSameAs(buffer);
  }

  @Test
  void letsASpareBufferBeCollected() {
    Reference<BufferMemory> spare = giveOne();

    await()
        .until(
            () -> {
              System.gc();
              return spare.refersTo(null);
            });
    assertThat(BufferPool.take(A_SIZE_OF_ITS_OWN).size()).isEqualTo(A_SIZE_OF_ITS_OWN);
  }

  private static Reference<BufferMemory> giveOne() {
    BufferMemory buffer = BufferPool.take(A_SIZE_OF_ITS_OWN);
    BufferPool.give(buffer);
    return new WeakReference<>(buffer);
  }
}
