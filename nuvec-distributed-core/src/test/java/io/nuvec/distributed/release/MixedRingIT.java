package io.nuvec.distributed.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.FreePorts;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Released (R) and current (C) processes in one ring. */
class MixedRingIT extends MixedGroupContract {
  private static final String KEY = "key=a-key-that-both-releases-share";

  @TempDir Path folder;

  enum SetUp {
    TCP("shared-memory=false", "tcp"),
    SHARED_MEMORY("shared-memory=true", "shm"),
    KEYED(KEY + " encrypt=true shared-memory=false group-id=mixed", "tcp+aes-gcm"),
    KEYED_IN_CLEAR(KEY + " encrypt=false shared-memory=false", "tcp"),
    TWO_ADDRESSES("shared-memory=false", "tcp"),
    NEIGHBOURS_ONLY("shared-memory=false", "tcp");

    final String settings;
    final String transport;

    SetUp(String settings, String transport) {
      this.settings = settings;
      this.transport = transport;
    }

    int addresses() {
      return this == TWO_ADDRESSES ? 2 : 1;
    }
  }

  @BeforeEach
  void needsTheRelease() {
    Prerequisites.requireCi("the release, built from git");
  }

  /** Each kind is in every position, and each size starts with what the release does alone. */
  static Stream<Arguments> groups() {
    return Stream.of(
            groups(SetUp.TCP, "RR RC CR RRR RRC RCR CRR RCC CRC CCR RRRR RCRC CRCR CCRR CCCC"),
            groups(SetUp.SHARED_MEMORY, "RR RC CR CC RRR RCR CRC RRRR RRCC CCRR"),
            groups(SetUp.KEYED, "RR RC CR RRRR RCCR CRRC"),
            groups(SetUp.KEYED_IN_CLEAR, "RR RC CR"),
            groups(SetUp.TWO_ADDRESSES, "RR RC CR RRR RCR CRC"),
            groups(SetUp.NEIGHBOURS_ONLY, "RRRR RCRC CRCR RCCC CCRC"))
        .flatMap(arguments -> arguments);
  }

  private static Stream<Arguments> groups(SetUp setUp, String kinds) {
    return Stream.of(kinds.split(" ")).map(group -> Arguments.of(setUp, group));
  }

  @ParameterizedTest
  @MethodSource("groups")
  void everyCallIsRightAndHasTheBitsOfTheRelease(SetUp setUp, String kinds) throws Exception {
    String topology = setUp == SetUp.NEIGHBOURS_ONLY ? "ring" : "mesh";

    assertThat(form(kinds, settings(setUp, kinds.length())))
        .allSatisfy(
            answer ->
                assertThat(answer).contains("wire=nuvec", "topology=" + topology, setUp.transport));
    checkEveryCall(setUp + " " + kinds.length(), setUp.addresses());
  }

  @ParameterizedTest
  @CsvSource({"TCP, RCC", "SHARED_MEMORY, CRR", "KEYED, CRC", "NEIGHBOURS_ONLY, RCCR"})
  void eachKindHearsTheOtherEndAndTheGroupFormsAgain(SetUp setUp, String kinds) throws Exception {
    form(kinds, settings(setUp, kinds.length()));
    int generation = 1;

    for (int rank = 0; rank < 2; rank++) {
      checkGoodbye(rank, ++generation);
      checkMismatch(rank, ++generation);
      checkKill(rank, ++generation);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"RCC", "CRR"})
  void anIdleGroupStaysUpAndALateRankIsNamed(String kinds) throws Exception {
    IntFunction<String> settings = settings(SetUp.TCP, 3);
    form(kinds, rank -> settings.apply(rank) + " timeout=3s call-timeout=2s");

    Thread.sleep(4000);
    assertThat(ranks.askAll("sum 1")).containsOnly("ok");

    assertThat(ranks.askAll(rank -> rank == 0 ? null : "sum 1"))
        .allSatisfy(answer -> assertThat(answer).startsWith("CallTimeout").contains("rank 0"));
  }

  @ParameterizedTest
  @CsvSource({"RC, key, same key", "CR, group-id, group-id"})
  void settingsThatDifferAreNamedOnBothSides(String kinds, String name, String named)
      throws Exception {
    IntFunction<String> settings = settings(SetUp.TCP, 2);
    ranks.arrange(
        kinds,
        rank -> settings.apply(rank) + " form-timeout=3s " + name + "=the-own-value-of-" + rank);

    assertThat(ranks.askAll("init"))
        .allSatisfy(
            answer -> assertThat(answer).startsWith("DistributedConfiguration").contains(named));
  }

  private IntFunction<String> settings(SetUp setUp, int size) {
    List<List<Integer>> ports =
        Stream.generate(() -> Stream.generate(FreePorts::next).limit(setUp.addresses()).toList())
            .limit(size)
            .toList();
    return rank -> {
      IntPredicate hidden = peer -> setUp == SetUp.NEIGHBOURS_ONLY && peer == (rank + 2) % size;
      String hosts =
          TappedRing.hostfile(
              IntStream.range(0, size)
                  .mapToObj(peer -> hidden.test(peer) ? List.of(0) : ports.get(peer)));
      try {
        Path hostfile = Files.writeString(folder.resolve(rank + ".json"), hosts);
        return "ring.hostfile=" + hostfile + " " + setUp.settings;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }
}
