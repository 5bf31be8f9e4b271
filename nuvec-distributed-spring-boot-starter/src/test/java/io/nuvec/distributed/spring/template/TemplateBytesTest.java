package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.support.PairOfRanks.inBackground;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.group.SideGroup;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/**
 * The template's frames and messages in wire version 1, which is frozen. Rank 0 is a current
 * application, and the test plays rank 1 with the release's bytes.
 */
class TemplateBytesTest {
  private static final String NEVER_STARTED = "01 ffffffff 0000000000000000";
  private static final String NO_OFFER = "02";
  private static final String NO_RESULT = "04 0000000000000000";

  /** How long it has waited, how long it has left, and its id. */
  private static final String ANY_TIMES = ".{48}";

  private final List<FormedGroup> groups = Rings.tcp().wireVersion(1).form(2);
  private ConfigurableApplicationContext rankZero;
  private GroupTemplate template;
  private SideGroup side;

  @BeforeEach
  void start() {
    rankZero =
        Cluster.application(TemplateProgram.Listening.class)
            .initializers(
                context ->
                    ((GenericApplicationContext) context)
                        .registerBean(Group.class, () -> groups.get(0)))
            .run();
    template = rankZero.getBean(GroupTemplate.class);
    openSide(NEVER_STARTED);
  }

  @AfterEach
  void stop() {
    rankZero.close();
    Ranks.close(groups);
  }

  @Test
  void asTheCaller() {
    CompletableFuture<List<float[]>> floats =
        inBackground(() -> template.invokeAll("scale", new float[] {3, 0.5f}, float[].class));
    exchange(NO_OFFER, "02" + ANY_TIMES + "02 00000005 00000009" + hex("scale[3.0,0.5]"));
    exchange(NO_RESULT + hex("[7.0]"), NO_RESULT + hex("[0.0,0.5]"));
    assertThat(floats.join()).containsExactly(new float[] {0, 0.5f}, new float[] {7});

    CompletableFuture<Integer> inline =
        inBackground(() -> template.invoke("length", new byte[4096], int.class));
    exchange(NO_OFFER, "02" + ANY_TIMES + "01 00000006 00001000" + hex("length") + "0{8192}");
    exchange("03 ff", "03 0{8192}");
    exchange(NO_RESULT, NO_RESULT);
    assertThat(inline.join()).isEqualTo(4097);

    var unused = Ranks.start(() -> template.invoke("length", new byte[4097], int.class));
    exchange(NO_OFFER, "02" + ANY_TIMES + "01 00000006 00001001" + hex("length"));
    side.broadcast(TypedBuffer.of(new byte[4097]), 0);
    exchange("03", "03 0{8194}");
  }

  @Test
  void asTheOneThatIsCalled() {
    offer("sum", "4", Duration.ofSeconds(30));
    side.allSum(new int[] {5});
    exchange(NO_RESULT, NO_RESULT + hex("9"));

    offer("throw-without-calls", "0", Duration.ofSeconds(30));
    assertAbortedWith("listener 'throw-without-calls' failed on rank 0: ");

    offer("stall", "0", Duration.ofMillis(50));
    assertAbortedWith("the deadline passed in listener 'stall' on rank 0");
  }

  @Test
  void aFrameOfAnotherKindIsAMismatch() {
    offer("differ", "1", Duration.ofSeconds(30));
    // Rank 0 may abort before this rank has read its frame.
    assertThatThrownBy(
            () -> {
              side.allGatherBytes(bytes("03"));
              side.barrier();
            })
        .hasMessageStartingWith("listeners made different calls: ");
  }

  @Test
  void theOpeningOfAnAbortTellsTheCallerItsKind() {
    assertAbortMeans("listener 'sum' failed on rank 1: x", ListenerFailedException.class);
    assertAbortMeans("the deadline passed in listener 'sum'", InvocationTimeoutException.class);
    assertAbortMeans("listeners made different calls: x", CallMismatchException.class);
  }

  @Test
  void whatVersion1CannotDoIsRefusedWithTheReason() {
    assertThatThrownBy(() -> template.invokeAllSettled("sum", 1, int.class))
        .isInstanceOf(UnsupportedOperationException.class)
        .hasMessageContainingAll("invokeAllSettled", "release 0.1.0");
    assertThatThrownBy(() -> template.invoke("scale", TypedBuffer.of(new float[2])))
        .isInstanceOf(UnsupportedOperationException.class)
        .hasMessageContainingAll("TypedBuffer", "release 0.1.0");
  }

  private void assertAbortMeans(String message, Class<?> thrown) {
    CompletableFuture<Integer> caller = template.invokeAsync("sum", 1, int.class);
    exchange(NO_OFFER, "02.+");
    side.allSum(new int[1]);
    side.abort(message);

    assertThatThrownBy(caller::join).cause().isExactlyInstanceOf(thrown);
    openSide("01 00000000 .{16}");
  }

  private void assertAbortedWith(String opening) {
    assertThatThrownBy(() -> side.allGatherBytes(bytes(NO_RESULT))).hasMessageStartingWith(opening);
    openSide("01 00000001 0000000000000007");
  }

  /** Invocation 7, which wants every rank's result. */
  private void offer(String listener, String request, Duration left) {
    exchange(
        "02 0000000000000001 %016x 0000000000000007 02 %08x %08x %s"
            .formatted(
                left.toNanos(), listener.length(), request.length(), hex(listener + request)),
        NO_OFFER);
  }

  private void openSide(String lastStartOfRankZero) {
    if (side != null) {
      side.close();
    }
    side = groups.get(1).openSide();
    exchange(NEVER_STARTED, lastStartOfRankZero);
  }

  /** Gathers this frame, and expects a match of the pattern from rank 0. Both are in hex. */
  private void exchange(String sent, String expected) {
    if (sent.equals(NO_OFFER)) {
      assertThat(side.awaitActivity()).isTrue();
    }
    byte[] received = side.allGatherBytes(bytes(sent)).get(0);
    assertThat(HexFormat.of().formatHex(received)).matches(expected.replace(" ", ""));
  }

  private static byte[] bytes(String hex) {
    return HexFormat.of().parseHex(hex.replace(" ", ""));
  }

  private static String hex(String text) {
    return HexFormat.of().formatHex(text.getBytes(UTF_8));
  }
}
