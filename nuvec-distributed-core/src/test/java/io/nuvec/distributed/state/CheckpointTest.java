package io.nuvec.distributed.state;

import static io.nuvec.distributed.state.Members.assertUndisturbed;
import static io.nuvec.distributed.state.Members.die;
import static io.nuvec.distributed.state.Members.runFixed;
import static io.nuvec.distributed.state.Members.thrown;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Mlx;
import io.nuvec.distributed.support.Trial;
import io.nuvec.distributed.testing.LocalMembers;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(60)
class CheckpointTest {
  @TempDir Path folder;

  @Test
  void allResumeFromTheLastOfTheTwoThatAreKept() throws IOException {
    Model first = new Model(folder, 10);
    assertThat(first.state.checkpointAge()).isEmpty();
    runFixed(35, first, new Model(folder, 10));
    assertThat(names(folder))
        .hasSize(2)
        .satisfiesExactly(
            name -> assertThat(name).startsWith("step-000000000030-"),
            name -> assertThat(name).startsWith("step-000000000035-"));
    assertThat(first.state.checkpointAge()).get().matches(age -> age.toSeconds() < 60);

    Model[] models = {new Model(folder, 10), new Model(folder, 10), new Model(folder, 10)};
    String log = Trial.logOf(() -> runFixed(40, models));

    assertUndisturbed(40, models);
    assertThat(models[2].computed).first().isEqualTo(35L);
    assertThat(log)
        .containsPattern("Resumed from \\S+safetensors at step 35: \\d+ bytes in \\d+ ms");
  }

  @Test
  void oneThatComesAfterTheEndHasNothingToDo() {
    new Model(folder, 10).runAlone(25);

    Model late = new Model(folder, 10).runAlone(25);

    assertUndisturbed(25, late);
    assertThat(late.computed).isEmpty();
  }

  @Test
  void aStragglerTakesTheCheckpointOfThoseThatFinished() {
    Model straggler = new Model(folder, 10);
    Model other = new Model(folder, 10);
    runFixed(5, straggler, other);
    other.runAlone(50);

    assertUndisturbed(50, straggler.runAlone(50));
    assertThat(straggler.computed).hasSize(5);
  }

  @Test
  void eachFolderHasOneWriter() throws IOException {
    Path own = folder.resolve("own");
    Path shared = folder.resolve("shared");
    Model[] models = {new Model(shared, 1), new Model(shared, 1), new Model(own, 1)};
    AtomicIntegerArray saves = new AtomicIntegerArray(3);
    IntStream.range(0, 3)
        .forEach(rank -> models[rank].notes.onSave = () -> saves.incrementAndGet(rank));

    runFixed(200, models);

    assertThat(names(own)).hasSize(2).last().isEqualTo(names(shared).get(1));
    assertThat(Stream.of(saves.get(0), saves.get(1))).filteredOn(count -> count >= 200).hasSize(1);
    Model[] next = {new Model(folder.resolve("empty"), 1), new Model(own, 1)};
    runFixed(201, next);
    assertUndisturbed(201, next);
    assertThat(next[0].computed).containsExactly(200L);
  }

  @Test
  void theLastCheckpointIsWrittenThoughItsWriterDies() throws IOException {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      List<Group> groups = members.members();
      Model[] models = {new Model(folder, 100), new Model(folder, 100)};
      AtomicBoolean died = new AtomicBoolean();
      for (int rank = 0; rank < 2; rank++) {
        Group group = groups.get(rank);
        Model model = models[rank];
        AtomicInteger saves = new AtomicInteger();
        model.notes.onSave =
            () -> {
              // At the last step, the first save is for the comparison and the second for the file.
              if (model.state.step() == 5
                  && saves.incrementAndGet() == 2
                  && !died.getAndSet(true)) {
                die(members, group);
              }
            };
      }

      assertThat(thrown(groups, 5, models)).containsOnlyOnce((Throwable) null);
    }

    assertThat(names(folder))
        .singleElement()
        .asString()
        .startsWith("step-000000000005-")
        .endsWith(".safetensors");
  }

  @Test
  void aFurtherCheckpointAndOneOfAnOlderHistoryAreNeverReplaced() throws IOException {
    CheckpointFolder files = new CheckpointFolder(folder);
    List<Part> parts = List.of(new BufferPart("w", TypedBuffer.of(new int[1])));
    long[][] historyAgeAndStep = {{1, 900, 1}, {2, 50, 90}, {2, 40, 80}, {2, 60, 20}, {3, 5, 500}};
    for (long[] each : historyAgeAndStep) {
      files.write(new Position(each[0], each[1], each[2], 0), 0, parts);
    }

    assertThat(files.list())
        .extracting(file -> file.position().step())
        .containsExactly(1L, 90L, 80L, 20L, 500L);
    files.write(new Position(1, 950, 2, 0), 0, parts);
    assertThat(files.list()).extracting(file -> file.position().step()).containsExactly(2L, 1L);
  }

  @Test
  void aCheckpointOfAnOlderHistoryWinsOverALivingCopy() {
    Model old = new Model(folder, 100);
    old.beforeStep = step -> Thread.sleep(step.number() == 1 ? 1500 : 0);
    old.runAlone(3);
    Model resumed = new Model(folder, 100);
    Model young = new Model();
    young.weights[0] = 1;
    young.runAlone(8);

    runFixed(9, young, resumed);

    assertUndisturbed(9, young, resumed);
  }

  @ParameterizedTest
  @EnumSource
  void aDamagedOneIsPassedOverAndKept(Damage damage) throws IOException {
    new Model(folder, 10).runAlone(15);
    Path last = folder.resolve(names(folder).get(1));
    byte[] damaged = damage.change.apply(Files.readAllBytes(last));
    Files.write(last, damaged);
    Model[] models = {new Model(folder, 10), new Model(folder, 10)};

    String log = Trial.logOf(() -> runFixed(12, models));

    assertUndisturbed(12, models);
    assertThat(models[0].computed).containsExactly(10L, 11L);
    assertThat(log).contains("WARN", "Passing over the checkpoint " + last, damage.reason);
    assertThat(last).hasBinaryContent(damaged);
  }

  @Test
  void noDamageToAHeaderIsTakenForAnotherState() throws IOException {
    new Model(folder, 10).runAlone(3);
    Path path = folder.resolve(names(folder).get(0));
    byte[] sound = Files.readAllBytes(path);
    CheckpointFile original = CheckpointFile.read(path);
    Random random = new Random(1);
    int refused = 0;
    for (int at = 0; at < original.dataStart(); at++) {
      byte[] changed = sound.clone();
      changed[at] ^= (byte) (1 << random.nextInt(8));
      Files.write(path, changed);
      Model model = new Model(1000, builder -> builder);
      Copy copy =
          new Copy(
              List.of(
                  new BufferPart("weights", TypedBuffer.of(model.weights)),
                  new StreamPart("words", model.notes)),
              7);
      try {
        CheckpointFile file = CheckpointFile.read(path);
        file.requireFits(copy);
        file.loadInto(copy);
        assertThat(copy.step()).isEqualTo(3);
        assertThat(model.bits()).isEqualTo(Model.at(3).bits());
      } catch (IOException damaged) {
        refused++;
      } catch (IllegalStateException e) {
        assertThat(e).hasMessageContaining("has format");
      }
    }
    assertThat(refused).isGreaterThan(200);
  }

  @Test
  void oneOfAnotherModelOrFormatIsAnErrorAndIsKept() throws IOException {
    new Model(folder, 10).runAlone(5);
    Path file = folder.resolve(names(folder).get(0));
    assertRefused(
        new Model(999, builder -> builder.checkpoint(folder, 1)),
        "part 'weights' is int64 x 1000 in the checkpoint " + file + ", but int64 x 999 here");
    assertRefused(
        new Model(
            1000, builder -> builder.checkpoint(folder, 1).add("bias", TypedBuffer.of(new int[1]))),
        "part 'bias' is missing in the checkpoint");
    assertRefused(
        new Model(1000, builder -> builder.checkpoint(folder, 1).seed(8)),
        "the seed is 7 in the checkpoint");
    Files.write(file, replace(Files.readAllBytes(file), "format\":\"1", "format\":\"2"));
    assertRefused(new Model(folder, 1), "has format 2, and this release reads format 1");

    assertThat(names(folder)).containsExactly(file.getFileName().toString());
  }

  @Test
  void aLoadThatThrowsLosesNeitherTheCheckpointNorTheLivingCopy() {
    Model straggler = new Model(folder, 10);
    Model other = new Model(folder, 10);
    runFixed(5, straggler, other);
    other.runAlone(9);
    straggler.notes.onLoad =
        () -> {
          straggler.notes.onLoad = () -> {};
          throw new ArithmeticException("too large");
        };

    assertRefused(
        straggler, "part 'words' could not be loaded: java.lang.ArithmeticException: too large");

    assertUndisturbed(5, straggler);
    assertUndisturbed(9, straggler.runAlone(9));
    assertThat(straggler.computed).hasSize(5);
  }

  @Test
  void oneThatCannotBeWrittenIsReportedOnceAndTheStepsGoOn() throws IOException {
    Path blocked = Files.createFile(folder.resolve("blocked"));
    Model model = new Model(blocked, 2);

    String log = Trial.logOf(() -> model.runAlone(20));

    assertUndisturbed(20, model);
    assertThat(log)
        .containsOnlyOnce("Could not write the checkpoint")
        .contains("ERROR", blocked.toString());
    Files.delete(blocked);
    assertThat(Trial.logOf(() -> model.runAlone(21))).contains("again, from step 21");
  }

  @Test
  void whatAKilledWriterLeftIsIgnoredAndThenDeleted() throws IOException {
    Files.writeString(folder.resolve("step-000000000003-00000000000000aa.1f.partial"), "half");
    Files.writeString(folder.resolve("notes.txt"), "the user's");

    assertUndisturbed(5, new Model(folder, 10).runAlone(5));

    assertThat(names(folder))
        .hasSize(2)
        .contains("notes.txt")
        .noneMatch(name -> name.endsWith(".partial"));
  }

  @Test
  void aLargeStatePartIsHeldOnlyOnceMore() {
    byte[] content = new byte[24 << 20];
    StatePart part =
        new StatePart() {
          @Override
          public void save(OutputStream out) throws IOException {
            out.write(content);
          }

          @Override
          public void load(InputStream in) throws IOException {
            in.readNBytes(content, 0, content.length);
          }
        };
    ReplicatedState state =
        ReplicatedState.builder().add("large", part).checkpoint(folder, 1).build();
    state.run(Distributed.single(), 1, step -> () -> {});
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();

    state.run(Distributed.single(), 2, step -> () -> {});

    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(content.length / 2);
  }

  @Test
  void eachCheckpointIsOfOneMomentThoughTheStepsGoOn() throws Exception {
    long[] counters = new long[3 << 20];
    ReplicatedState state =
        ReplicatedState.builder()
            .add("counters", TypedBuffer.of(counters))
            .checkpoint(folder, 1)
            .build();
    AtomicInteger whileWriting = new AtomicInteger();
    StepFunction count =
        step -> {
          if (isWriting()
              && whileWriting.incrementAndGet() > 1
              && state.checkpointAge().isPresent()) {
            throw new Members.Death();
          }
          return () -> Arrays.fill(counters, step.number() + 1);
        };
    assertThatThrownBy(() -> state.run(Distributed.single(), Long.MAX_VALUE, count))
        .isInstanceOf(Members.Death.class);

    long[] loaded = new long[counters.length];
    ReplicatedState next =
        ReplicatedState.builder()
            .add("counters", TypedBuffer.of(loaded))
            .checkpoint(folder, 1)
            .build();
    next.run(Distributed.single(), 1, count);
    assertThat(Arrays.stream(loaded).distinct()).containsExactly(next.step());
  }

  @Test
  void pythonsMlxLoadsTheSameValues() throws Exception {
    Model.Notes notes = new Model.Notes();
    notes.value = 64;
    ReplicatedState.Builder builder = ReplicatedState.builder().add("notes \"\u00e9\"", notes);
    List<String> expected =
        new ArrayList<>(List.of("step 2", "notes \"\\u00e9\" uint8 [0, 0, 0, 0, 0, 0, 0, 64]"));
    for (DType type : EnumSet.complementOf(EnumSet.of(DType.FLOAT64))) {
      TypedBuffer buffer = TypedBuffer.allocate(type, 3);
      buffer.setLong(0, 1);
      buffer.setLong(2, 100);
      String name = type.name().toLowerCase(Locale.ROOT);
      builder.add(name, buffer);
      expected.add(name + " " + name + (type == DType.BOOL ? " [1, 0, 1]" : " [1, 0, 100]"));
    }
    builder.checkpoint(folder, 10).build().run(Distributed.single(), 2, step -> () -> {});
    String script =
        """
        import sys, mlx.core as mx
        tensors, metadata = mx.load(sys.argv[1], return_metadata=True)
        print("step", metadata["nuvec.step"])
        for name, tensor in tensors.items():
            name = name.replace("\\xe9", "\\\\u00e9")
            print(name, str(tensor.dtype).split(".")[-1], [int(x.real) for x in tensor.tolist()])
        """;

    try (Child python =
        Child.start(
            Mlx.python("-c", script, folder.resolve(names(folder).get(0)).toString()), Map.of())) {
      assertThat(python.awaitExit(Duration.ofSeconds(50))).as(python::output).isZero();
      assertThat(python.output().lines()).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  private boolean isWriting() {
    return Stream.of(folder.toFile().list()).anyMatch(name -> name.endsWith(".partial"));
  }

  private static void assertRefused(Model model, String message) {
    assertThatIllegalStateException()
        .isThrownBy(() -> model.runAlone(9))
        .withMessageContaining(message);
  }

  private static List<String> names(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(path -> path.getFileName().toString()).sorted().toList();
    }
  }

  /** Changes the header's text, and its length to match. */
  private static byte[] replace(byte[] file, String old, String replacement) {
    String text = new String(file, ISO_8859_1);
    assertThat(text).containsOnlyOnce(old);
    ByteBuffer changed =
        ByteBuffer.wrap(text.replace(old, replacement).getBytes(ISO_8859_1))
            .order(ByteOrder.LITTLE_ENDIAN);
    return changed.putLong(0, changed.getLong(0) + replacement.length() - old.length()).array();
  }

  @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
  enum Damage {
    EMPTY("8 bytes early", file -> new byte[0]),
    TRUNCATED("its header says", file -> Arrays.copyOf(file, file.length - 1)),
    HEADER_OF_TERABYTES(
        "claims a header of 4398046511104 bytes",
        file -> ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).putLong(0, 1L << 42).array()),
    TENSOR_OF_TERABYTES("its header", file -> replace(file, "[1000]", "[1000000000000]")),
    NO_JSON("cannot be parsed", file -> replace(file, "{\"__meta", "<html>")),
    OTHER_STEP("its own digest", file -> replace(file, "step\":\"15", "step\":\"95")),
    FLIPPED_BIT(
        "part 'words' does not match its digest",
        file -> {
          file[file.length - 1] ^= 1;
          return file;
        });

    final String reason;
    final UnaryOperator<byte[]> change;

    Damage(String reason, UnaryOperator<byte[]> change) {
      this.reason = reason;
      this.change = change;
    }
  }
}
