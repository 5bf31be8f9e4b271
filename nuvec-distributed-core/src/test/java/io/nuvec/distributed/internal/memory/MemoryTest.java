package io.nuvec.distributed.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Checks every kind of memory against a plain byte array, at every alignment. */
class MemoryTest {
  private static final int SIZE = 640;
  private static final List<Supplier<Memory>> KINDS =
      List.of(
          () -> new ArrayMemory(new short[SIZE / 2]),
          () -> new ArrayMemory(new int[SIZE / 4 + 2]).slice(8, SIZE),
          () -> new ArrayMemory(new long[SIZE / 8]),
          () -> Memory.wrap(ByteBuffer.allocate(SIZE + 3).position(3)),
          () -> Memory.allocate(SIZE),
          // Chunks of 64 bytes stand for those of 1 GiB.
          () -> BufferMemory.direct(SIZE + 5, 6).slice(5, SIZE));

  private final Random random = new Random(1);

  @Test
  void copiesAnyRangeBetweenAnyKinds() {
    for (Supplier<Memory> from : KINDS) {
      for (Supplier<Memory> to : KINDS) {
        Memory source = from.get();
        Memory target = to.get();
        byte[] sourceBytes = fill(source);
        byte[] expected = fill(target);
        for (int i = 0; i < 50; i++) {
          int length = random.nextInt(i % 2 == 0 ? 40 : 400);
          int offset = random.nextInt(SIZE - length);
          int targetOffset = random.nextInt(SIZE - length);
          source.copyTo(offset, target, targetOffset, length);
          System.arraycopy(sourceBytes, offset, expected, targetOffset, length);
          assertThat(contents(target)).isEqualTo(expected);
        }
      }
    }
  }

  @Test
  void readsAndWritesLittleEndianAtAnyOffset() {
    for (Supplier<Memory> kind : KINDS) {
      Memory memory = kind.get();
      for (int offset = 48; offset < 68; offset++) {
        memory.setBits(offset, 8, 0x8877665544332211L);
        assertThat(memory.getBits(offset, 1)).isEqualTo(0x11);
        assertThat(memory.getBits(offset + 1, 2)).isEqualTo(0x3322);
        assertThat(memory.getBits(offset + 4, 4)).isEqualTo(0x88776655L);
        assertThat(memory.getBits(offset, 8)).isEqualTo(0x8877665544332211L);
      }
    }
  }

  @Test
  void clearsExactlyTheRange() {
    for (Supplier<Memory> kind : KINDS) {
      for (int length : new int[] {0, 3, 8, 255, 261, 600}) {
        Memory memory = kind.get();
        byte[] expected = fill(memory);
        memory.clear(5, length);
        Arrays.fill(expected, 5, 5 + length, (byte) 0);
        assertThat(contents(memory)).isEqualTo(expected);
      }
    }
  }

  @Test
  void seesOverlapThroughSeparateWrappers() {
    byte[] array = new byte[16];
    Memory front = Memory.wrap(ByteBuffer.wrap(array, 0, 8));
    assertThat(front.overlapOf(Memory.wrap(ByteBuffer.wrap(array, 7, 2).slice()))).isEqualTo(7);
    assertThat(front.overlapOf(Memory.wrap(ByteBuffer.wrap(array, 8, 8)))).isEqualTo(Memory.APART);
    assertThat(front.overlapOf(front.slice(4, 0))).isEqualTo(Memory.APART);
  }

  private byte[] fill(Memory memory) {
    byte[] bytes = new byte[SIZE];
    random.nextBytes(bytes);
    for (int i = 0; i < SIZE; i++) {
      memory.setBits(i, 1, bytes[i]);
    }
    return bytes;
  }

  private static byte[] contents(Memory memory) {
    byte[] bytes = new byte[SIZE];
    for (int i = 0; i < SIZE; i++) {
      bytes[i] = (byte) memory.getBits(i, 1);
    }
    return bytes;
  }
}
