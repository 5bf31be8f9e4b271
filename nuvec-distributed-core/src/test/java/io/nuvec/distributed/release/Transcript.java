package io.nuvec.distributed.release;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.support.Ranks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.zip.CRC32;

/**
 * What the ranks of a ring send in wire version 1, as lines of text. It drives them through the
 * public API, so the same code records the release and checks this build.
 */
enum Transcript {
  FORMING(Transcript::forming),
  NOTICES(Transcript::notices),
  SHARED_MEMORY(Transcript::sharedMemory),
  CALLS_OF_2(lines -> calls(lines, 2, 1, true)),
  CALLS_OF_2_ON_TWO_ADDRESSES(lines -> calls(lines, 2, 2, true)),
  CALLS_OF_3(lines -> calls(lines, 3, 1, true)),
  CALLS_OF_4(lines -> calls(lines, 4, 1, true)),
  CALLS_OF_4_NEIGHBOURS(lines -> calls(lines, 4, 1, false));

  private static final int HEADER_BYTES = 24;

  /** Where the blocks of a shared file start. */
  private static final int BLOCKS = 17_152;

  @SuppressWarnings("ImmutableEnumChecker") // Holds no state.
  private final Scenario scenario;

  private interface Scenario {
    void record(List<String> lines) throws IOException;
  }

  Transcript(Scenario scenario) {
    this.scenario = scenario;
  }

  /** Writes every transcript into the folder. Run it on the release. */
  public static void main(String[] arguments) throws IOException {
    for (Transcript transcript : values()) {
      Files.write(Path.of(arguments[0], transcript.fileName()), transcript.record());
    }
  }

  String fileName() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-') + ".txt";
  }

  List<String> record() throws IOException {
    List<String> lines = new ArrayList<>();
    scenario.record(lines);
    return lines;
  }

  private static void forming(List<String> lines) throws IOException {
    try (TappedRing ring = new TappedRing(2, 2, true, "group-id=pinned", "timeout=45s")) {
      ring.tap.flows().forEach(flow -> lines.add(flow.name() + ": " + flow.greeting()));
      addFrames(lines, ring, "0[0-3].*");
    }
    try (TappedRing ring = new TappedRing(4, 1, true)) {
      ring.tap.flows().stream().filter(flow -> flow.byDialler).map(Flow::name).forEach(lines::add);
      addFrames(lines, ring, "0[0-3].*");
    }
  }

  /** Only rank 0 has news in each case, so nothing depends on who is first. */
  private static void notices(List<String> lines) throws IOException {
    try (TappedRing ring = new TappedRing(2, 1, true, "timeout=3s")) {
      lines.add("heartbeat: " + firstFrame(ring, "10"));
      Ranks.each(ring.groups, Group::barrier);
      ring.groups.get(0).send(TypedBuffer.of(new int[1]), 1);
      ring.groups.get(1).recv(TypedBuffer.of(new int[1]), 0);
      ring.groups.get(0).close();
      lines.add("goodbye: " + firstFrame(ring, "12 .*"));
    }
    try (TappedRing ring = new TappedRing(2, 1, true)) {
      var unused =
          Ranks.start(
              Executors.callable(() -> ring.groups.get(0).recv(TypedBuffer.of(new int[2]), 1)));
      lines.add("stalled: " + firstFrame(ring, "13 0000 .* 01 .*"));
      ring.groups.get(1).send(TypedBuffer.of(new int[1]), 0);
      lines.add("mismatch: " + firstFrame(ring, "11 .*"));
    }
    try (TappedRing ring = new TappedRing(2, 1, true, "call-timeout=100ms")) {
      Ranks.thrown(ring.groups.subList(0, 1), group -> group.allSum(new float[3]));
      lines.add("time-out: " + firstFrame(ring, "11 .*"));
    }
  }

  /** One thread plays both ranks, so that each message finds the file in a known state. */
  private static void sharedMemory(List<String> lines) throws IOException {
    try (TappedRing ring = new TappedRing(2, 1, true, "shared-memory=true")) {
      addFrames(lines, ring, "0[01]( <file.*)?");
      ByteBuffer file = ring.sharedFiles.get(0).order(LITTLE_ENDIAN);
      lines.add("file of " + file.capacity() + " bytes");
      long[] before = new long[BLOCKS / Long.BYTES];
      for (int round = 0; round < 5; round++) {
        for (int bytes : new int[] {0, 32, 33, 1000, 150_000}) {
          for (int from = 0; from < 2; from++) {
            byte[] data = new byte[bytes];
            for (int i = 0; i < bytes; i++) {
              data[i] = (byte) (i % 251 + round);
            }
            ring.groups.get(from).send(TypedBuffer.of(data), 1 - from);
            ring.groups.get(1 - from).recv(TypedBuffer.of(data), from);
            lines.add(bytes + " bytes from " + from + ":" + changes(file, before));
          }
        }
      }
    }
  }

  /** The words before the blocks that have changed, and a checksum of the blocks. */
  private static String changes(ByteBuffer file, long[] before) {
    StringBuilder changes = new StringBuilder();
    for (int word = 0; word < before.length; word++) {
      long now = file.getLong(word * Long.BYTES);
      if (now != before[word]) {
        changes.append(" %d=%x".formatted(word * Long.BYTES, now));
        before[word] = now;
      }
    }
    CRC32 blocks = new CRC32();
    blocks.update(file.slice(BLOCKS, file.capacity() - BLOCKS - Long.BYTES));
    return changes + " blocks=" + Long.toHexString(blocks.getValue());
  }

  /** For each call: its headers, the bytes on each connection, and a checksum of them all. */
  private static void calls(List<String> lines, int size, int addresses, boolean mesh)
      throws IOException {
    try (TappedRing ring = new TappedRing(size, addresses, mesh)) {
      List<Flow> flows = ring.tap.flows().stream().filter(flow -> flow.role == Flow.DATA).toList();
      for (EveryCall.Step step : EveryCall.steps(size, addresses)) {
        Ranks.each(ring.groups, step.call()::accept);
        TreeSet<String> headers = new TreeSet<>();
        List<String> counts = new ArrayList<>();
        CRC32 checksum = new CRC32();
        for (Flow flow : flows) {
          byte[] data = flow.takeData();
          if (data.length > 0) {
            headers.add(HexFormat.of().formatHex(data, 0, HEADER_BYTES));
            counts.add(flow.from + ">" + flow.to + ":" + data.length);
            checksum.update(data);
          }
          checksum.update(0);
        }
        lines.add(
            "%s: %s %x %s".formatted(step.name(), headers.first(), checksum.getValue(), counts));
      }
    }
  }

  private static void addFrames(List<String> lines, TappedRing ring, String pattern) {
    for (Flow flow : ring.tap.flows()) {
      List<String> frames = flow.frames().stream().filter(f -> f.matches(pattern)).toList();
      if (!frames.isEmpty()) {
        lines.add(flow.name() + ": " + frames);
      }
    }
  }

  private static String firstFrame(TappedRing ring, String pattern) {
    return PairOfRanks.soon()
        .until(
            () ->
                ring.tap.flows().stream()
                    .filter(flow -> flow.from == 0 && flow.role != Flow.DATA)
                    .flatMap(flow -> flow.frames().stream())
                    .filter(frame -> frame.matches(pattern))
                    .findFirst(),
            found -> found.isPresent())
        .orElseThrow();
  }
}
