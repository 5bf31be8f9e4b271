package io.nuvec.distributed.support;

import static io.nuvec.distributed.DType.FLOAT32;
import static io.nuvec.distributed.DType.INT32;
import static io.nuvec.distributed.DType.UINT8;
import static io.nuvec.distributed.support.Samples.assertHolds;
import static io.nuvec.distributed.support.Samples.reduced;
import static io.nuvec.distributed.support.Samples.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.Samples.Storage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What every working group must do, whatever its wire and links. All cases share one group. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class GroupContract implements NuvecOnlyContract {
  private List<? extends Group> groups;

  /**
   * This process's ranks of a new group, in order. Other processes may run the suite on the rest.
   */
  protected abstract List<? extends Group> form() throws Exception;

  /** What health must show for a neighbour, so that the suite is known to test that link. */
  protected abstract String transport();

  /** A size that takes several tiles and lanes. A slow fabric may lower it. */
  protected int largeBytes() {
    return Integer.getInteger("nuvec.test.large-bytes", 3_300_000);
  }

  @Override
  public final int largePartsBytes() {
    return largeBytes() / 4;
  }

  /** Differs only in a sub-group. */
  protected int rankInWholeGroup(int rank) {
    return rank;
  }

  @BeforeAll
  void formGroup() throws Exception {
    groups = form();
  }

  @AfterAll
  void closeGroup() {
    if (groups != null) {
      Ranks.close(groups);
    }
  }

  @Test
  void isUpOverTheExpectedLinks() {
    for (int i = 0; i < groups.size(); i++) {
      Group group = groups.get(i);
      assertThat(group.rank()).isEqualTo(groups.get(0).rank() + i).isLessThan(size());
      assertThat(group.size()).isEqualTo(size());
      assertThat(group.health().isUp()).isTrue();
      assertThat(group.health().peers())
          .hasSize(size() - 1)
          .contains(new GroupHealth.Peer(right(group), GroupHealth.PeerState.UP, transport()));
    }
  }

  @Test
  void hasAMemberForEachRank() {
    for (Group group : groups) {
      assertThat(group.members())
          .map(Member::id)
          .isEqualTo(
              IntStream.range(0, size())
                  .map(this::rankInWholeGroup)
                  .mapToObj(Integer::toString)
                  .toList());
      // Under JACCL only rank 0 listens, and in a ring only its neighbours need know where.
      if (group.rank() <= 1) {
        assertThat(group.members().get(0).address()).isPresent();
      }
    }
  }

  @Test
  void reducesEveryTypeWithEveryOperation() {
    onAll(
        group -> {
          int turn = 0;
          for (DType type : DType.values()) {
            for (ReduceOp op : ReduceOp.values()) {
              checkReduce(group, type, op, 1 + turn % 5 * 61, storage(group, turn++));
            }
          }
        });
  }

  @Test
  void reducesEverySize() {
    int size = size();
    int[] counts = {0, 1, size - 1, size, size + 1, 1001, 16_384, 16_385, largeBytes() / 4 + 1};
    onAll(
        group -> {
          for (int count : counts) {
            checkReduce(group, FLOAT32, ReduceOp.SUM, count, storage(group, count));
          }
        });
  }

  @Test
  void leavesTheInputOfAReductionAlone() {
    onAll(
        group -> {
          for (int count : new int[] {1, 777, largeBytes() / 16}) {
            TypedBuffer in = mine(group, storage(group, count), DType.INT64, count);
            TypedBuffer out = storage(group, count + 1).allocate(DType.INT64, count);
            group.allReduce(in, out, ReduceOp.SUM);
            assertHolds(in, i -> value(DType.INT64, group.rank(), i));
            assertHolds(out, i -> reduced(DType.INT64, ReduceOp.SUM, group.size(), i));
          }
        });
  }

  @Test
  void sumsBareArrays() {
    int size = size();
    onAll(
        group -> {
          float[] floats = {1, group.rank()};
          double[] doubles = {0.5};
          int[] ints = {2, -1};
          long[] longs = {1L << 40};
          group.allSum(floats);
          group.allSum(doubles);
          group.allSum(ints);
          group.allSum(longs);
          assertThat(floats).containsExactly(size, size * (size - 1) / 2f);
          assertThat(doubles).containsExactly(0.5 * size);
          assertThat(ints).containsExactly(2 * size, -size);
          assertThat(longs).containsExactly((long) size << 40);
        });
  }

  @Test
  void givesEveryRankTheSameBitsEveryTime() {
    for (int count : new int[] {100, 40_000}) {
      List<int[]> results = new ArrayList<>();
      for (int run = 0; run < 2; run++) {
        results.addAll(Ranks.map(groups, group -> sumOfRandomBits(group, count)));
      }
      assertThat(results).allMatch(bits -> Arrays.equals(bits, results.get(0)));
    }
  }

  @Test
  void gathersOddLengths() {
    onAll(
        group -> {
          int turn = 0;
          for (int count : new int[] {0, 1, 333, largeBytes() / 20 | 1}) {
            for (DType type : List.of(UINT8, FLOAT32)) {
              TypedBuffer out = storage(group, turn++).allocate(type, count * group.size());
              TypedBuffer in = mine(group, storage(group, turn), type, count);
              if (turn % 3 == 0 || (count > 333 && type == UINT8)) {
                in.copyTo(out.slice((long) group.rank() * count, count));
                in = out.slice((long) group.rank() * count, count);
              }
              group.allGather(in, out);
              assertHolds(out, i -> value(type, (int) (i / count), i % count));
            }
          }
        });
  }

  @Test
  void gathersBytesOfDifferentLengths() {
    onAll(
        group -> {
          if ("mlx".equals(group.health().details().get("wire"))) {
            assertThatThrownBy(() -> group.allGatherBytes(new byte[1]))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining("nuvec wire");
            return;
          }
          for (int step : new int[] {0, 3, largeBytes() / 5 / group.size()}) {
            List<byte[]> all = group.allGatherBytes(randomBytes(group.rank() * step));
            assertThat(all).hasSize(group.size());
            for (int rank = 0; rank < group.size(); rank++) {
              assertThat(Arrays.mismatch(all.get(rank), randomBytes(rank * step))).isEqualTo(-1);
            }
          }
        });
  }

  @Test
  void scattersSums() {
    onAll(
        group -> {
          for (int count : new int[] {0, 1, 99, largeBytes() / 20 | 1}) {
            TypedBuffer in = mine(group, storage(group, count), INT32, count * group.size());
            TypedBuffer out = storage(group, count + 1).allocate(INT32, count);
            group.sumScatter(in, out);
            long start = (long) group.rank() * count;
            assertHolds(out, i -> reduced(INT32, ReduceOp.SUM, group.size(), start + i));
            assertHolds(in, i -> value(INT32, group.rank(), i));
          }
        });
  }

  @Test
  void broadcastsFromEveryRoot() {
    onAll(
        group -> {
          for (int turn = 0; turn < group.size(); turn++) {
            int root = turn;
            for (int count : new int[] {0, 1, 501, root == 1 ? largeBytes() / 8 : 17_001}) {
              TypedBuffer data = mine(group, storage(group, count), FLOAT32, count);
              group.broadcast(data, root);
              assertHolds(data, i -> value(FLOAT32, root, i));
            }
          }
        });
  }

  @Test
  void takesReadOnlyInputs() {
    onAll(
        group -> {
          TypedBuffer ones =
              TypedBuffer.wrap(ByteBuffer.wrap(new byte[] {1}).asReadOnlyBuffer(), UINT8);
          TypedBuffer out = TypedBuffer.allocate(UINT8, 1);
          group.broadcast(group.rank() == 0 ? ones : out, 0);
          assertThat(out.getLong(0)).isEqualTo(group.rank() == 0 ? 0 : 1);
          group.allReduce(ones, out, ReduceOp.SUM);
          assertThat(out.getLong(0)).isEqualTo(group.size());
          TypedBuffer all = TypedBuffer.allocate(UINT8, group.size());
          group.allGather(ones, all);
          assertHolds(all, i -> 1);
          assertThatIllegalArgumentException().isThrownBy(() -> group.allSum(ones));
        });
  }

  @Test
  void holdsEveryRankAtABarrier() {
    AtomicInteger arrived = new AtomicInteger();
    onAll(
        group -> {
          for (int round = 0; round < group.size(); round++) {
            if (group.rank() == round) {
              Thread.sleep(10);
            }
            arrived.incrementAndGet();
            group.barrier();
            assertThat(arrived.get()).isGreaterThanOrEqualTo((round + 1) * groups.size());
          }
        });
  }

  @Test
  void sendsMixedSizesInOrder() {
    onAll(group -> passRound(group, 1, 0, 1025, 7, largeBytes() / 3, 3, 70_001));
  }

  @Test
  void shiftsWithSendRecv() {
    onAll(
        group -> {
          for (int count : new int[] {0, 5, largeBytes() / 4}) {
            TypedBuffer received = storage(group, count).allocate(INT32, count);
            TypedBuffer sent = mine(group, storage(group, count + 1), INT32, count);
            group.sendRecv(sent, left(group), received, right(group));
            assertHolds(received, i -> value(INT32, right(group), i));
          }
        });
  }

  @Test
  void matchesASendRecvWithASendAndThenARecv() {
    int longer = largeBytes() / 4;
    int shorter = longer / 5;
    onAll(
        group -> {
          if (group.rank() == 0) {
            TypedBuffer received = TypedBuffer.allocate(INT32, shorter);
            group.send(mine(group, Storage.DIRECT, INT32, longer), 1);
            group.recv(received, 1);
            assertHolds(received, i -> value(INT32, 1, i));
          } else if (group.rank() == 1) {
            TypedBuffer received = TypedBuffer.allocate(INT32, longer);
            group.sendRecv(mine(group, Storage.DIRECT, INT32, shorter), 0, received, 0);
            assertHolds(received, i -> value(INT32, 0, i));
          }
        });
  }

  @Test
  void sumsAndAveragesListsOfBuffers() {
    onAll(
        group -> {
          List<TypedBuffer> buffers = new ArrayList<>();
          for (int i = 0; i < 30; i++) {
            DType type = i % 20 < 17 ? FLOAT32 : DType.BFLOAT16;
            buffers.add(mine(group, storage(group, i), type, i == 25 ? 40_000 : i * 1100 % 17_000));
          }
          group.allSumFused(buffers);
          for (TypedBuffer buffer : buffers) {
            assertHolds(buffer, i -> reduced(FLOAT32, ReduceOp.SUM, group.size(), i));
          }
          group.allSumFused(List.of());

          float[] small = {2 * group.rank()};
          double[] wide = {4, group.rank() == 0 ? group.size() : 0};
          group.allAverageFused(List.of(TypedBuffer.of(small), TypedBuffer.of(wide)));
          assertThat(small).containsExactly(group.size() - 1);
          assertThat(wide).containsExactly(4, 1);
        });
  }

  @Test
  void sumsFloatsThatTravelAsBfloat16OrRefusesAtOnce() {
    onAll(
        group -> {
          List<TypedBuffer> buffers = new ArrayList<>();
          for (int count : new int[] {1, 0, 4097, largeBytes() / 8 | 1, 6}) {
            buffers.add(mine(group, storage(group, count), FLOAT32, count));
          }
          if (!NuvecOnlyContract.isOnNuvecWire(group)) {
            assertThatThrownBy(() -> group.allSumFused(buffers, DType.BFLOAT16))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageMatching("a wireType needs the nuvec wire, but .*");
            return;
          }
          group.allSumFused(buffers, DType.BFLOAT16);
          for (TypedBuffer buffer : buffers) {
            assertHolds(buffer, i -> reduced(FLOAT32, ReduceOp.SUM, group.size(), i));
          }
          group.allSumFused(List.of(), DType.BFLOAT16);

          float[] average = {group.rank() == 0 ? 1 : 0};
          group.allAverageFused(List.of(TypedBuffer.of(average)), DType.BFLOAT16);
          assertThat(average).containsExactly(1f / group.size());
        });
  }

  @Test
  void refusesBadArgumentsAndStaysUsable() {
    Group group = groups.get(0);
    TypedBuffer four = TypedBuffer.allocate(INT32, 4);
    TypedBuffer many = TypedBuffer.allocate(INT32, 4L * group.size());
    List<Runnable> badCalls =
        List.of(
            () -> group.allSum((float[]) null),
            () -> group.allReduce(four, null),
            () -> group.allReduce(four, TypedBuffer.allocate(FLOAT32, 4), ReduceOp.SUM),
            () -> group.allReduce(many.slice(0, 4), many.slice(1, 4), ReduceOp.SUM),
            () -> group.allGather(four, four),
            () -> group.allGather(many.slice(4L * right(group), 4), many),
            () -> group.sumScatter(many, many.slice(4L * right(group), 4)),
            () -> group.broadcast(four, group.size()),
            () -> group.send(four, group.rank()),
            () -> group.recv(four, -1),
            () -> group.sendRecv(four, right(group), four, right(group)),
            () -> group.allAverageFused(List.of(four)));
    badCalls.forEach(call -> assertThatIllegalArgumentException().isThrownBy(call::run));
    onAll(rank -> checkReduce(rank, INT32, ReduceOp.SUM, 4, Storage.DIRECT));
  }

  @Test
  void refusesAFusedListThatOverlapsAtEverySize() {
    Group group = groups.get(0);
    for (int count : new int[] {2, 32_767, 32_768}) {
      TypedBuffer tied = TypedBuffer.of(new float[count]);
      TypedBuffer other = TypedBuffer.allocate(FLOAT32, count);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> group.allSumFused(List.of(tied, other, tied)))
          .withMessageContaining("buffers 0 and 2 overlap");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> group.allAverageFused(List.of(tied, other.slice(1, 1), other)))
          .withMessageContaining("buffers 1 and 2 overlap");
    }
    onAll(rank -> checkReduce(rank, INT32, ReduceOp.SUM, 4, Storage.DIRECT));
  }

  @Test
  void sendsToADistantRankOrRefusesAtOnce() {
    int far = size() / 2;
    boolean linked = far == 1 || "mesh".equals(groups.get(0).health().details().get("topology"));
    onAll(
        group -> {
          TypedBuffer data = mine(group, Storage.ARRAY, INT32, 50);
          if (group.rank() == 0 && linked) {
            group.send(data, far);
          } else if (group.rank() == 0) {
            assertThatIllegalArgumentException()
                .isThrownBy(() -> group.send(data, far))
                .withMessageContaining("only neighbours");
          } else if (group.rank() == far && linked) {
            group.recv(data, 0);
            assertHolds(data, i -> value(INT32, 0, i));
          }
          group.barrier();
        });
  }

  private int size() {
    return groups.get(0).size();
  }

  /** Sends messages of these sizes from rank 0 all the way round the ring. */
  protected static void passRound(Group group, int... counts) {
    for (int count : counts) {
      if (group.rank() == 0) {
        group.send(mine(group, storage(group, count), UINT8, count), right(group));
      }
      TypedBuffer data = storage(group, count + 1).allocate(UINT8, count);
      group.recv(data, left(group));
      assertHolds(data, i -> value(UINT8, 0, i));
      if (group.rank() != 0) {
        group.send(data, right(group));
      }
    }
  }

  @Override
  public final void onAll(Ranks.Action<Group> action) {
    Ranks.each(List.<Group>copyOf(groups), action);
  }

  private static void checkReduce(
      Group group, DType type, ReduceOp op, int count, Storage storage) {
    TypedBuffer data = mine(group, storage, type, count);
    group.allReduce(data, op);
    assertHolds(data, i -> reduced(type, op, group.size(), i));
  }

  /**
   * The first few are NaNs with different payloads, and the rest round differently in each order.
   */
  private static int[] sumOfRandomBits(Group group, int count) {
    Random random = new Random(group.rank());
    float[] data = new float[count];
    for (int i = 0; i < count; i++) {
      data[i] =
          i < 4 ? Float.intBitsToFloat(0x7FC00001 + group.rank()) : (float) random.nextGaussian();
    }
    group.allSum(data);
    int[] bits = new int[count];
    Arrays.setAll(bits, i -> Float.floatToRawIntBits(data[i]));
    return bits;
  }

  private static TypedBuffer mine(Group group, Storage storage, DType type, int count) {
    return storage.of(type, count, i -> value(type, group.rank(), i));
  }

  /** Differs between neighbours, as nothing makes ranks keep their data alike. */
  private static Storage storage(Group group, int turn) {
    List<Storage> kinds = List.of(Storage.values());
    return kinds.get((group.rank() + turn) % kinds.size());
  }

  private static byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  private static int left(Group group) {
    return (group.rank() + group.size() - 1) % group.size();
  }

  private static int right(Group group) {
    return (group.rank() + 1) % group.size();
  }
}
