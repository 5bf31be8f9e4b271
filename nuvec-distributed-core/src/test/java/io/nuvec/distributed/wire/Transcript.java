package io.nuvec.distributed.wire;

import static io.nuvec.distributed.wire.TappedRing.Shape.MESH;
import static io.nuvec.distributed.wire.TappedRing.Shape.NEIGHBOURS;
import static io.nuvec.distributed.wire.TappedRing.Shape.TWO_HOSTS;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.support.Ranks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32;

/** What the ranks of a ring send, as lines of text. It drives them through the public API. */
enum Transcript {
  FORMING(Transcript::forming),
  NOTICES(Transcript::notices),
  SHARED_MEMORY(Transcript::sharedMemory),
  CALLS_OF_2(lines -> calls(lines, 2, 1, MESH)),
  CALLS_OF_2_ON_TWO_ADDRESSES(lines -> calls(lines, 2, 2, MESH)),
  CALLS_OF_3(lines -> calls(lines, 3, 1, MESH)),
  CALLS_OF_4(lines -> calls(lines, 4, 1, MESH)),
  CALLS_OF_4_NEIGHBOURS(lines -> calls(lines, 4, 1, NEIGHBOURS)),
  CALLS_OF_4_ON_TWO_HOSTS(lines -> calls(lines, 4, 1, TWO_HOSTS));

  /** The low byte of a split's key is free. The others mark where it is in the data. */
  private static final int KEY_MARK = 0x5a6b7c00;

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

  String fileName() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-') + ".txt";
  }

  List<String> record() throws IOException {
    List<String> lines = new ArrayList<>();
    scenario.record(lines);
    return lines;
  }

  private static void forming(List<String> lines) throws IOException {
    try (TappedRing ring = new TappedRing(2, 2, MESH, "group-id=pinned", "timeout=45s")) {
      lines.add("# 2 ranks with 2 addresses, and then a split");
      split(ring, 2);
      ring.tap.flows().stream()
          .map(flow -> flow.name() + ": " + flow.greeting())
          .distinct()
          .sorted()
          .forEach(lines::add);
      addFormingFrames(lines, ring);
    }
    for (TappedRing.Shape shape : TappedRing.Shape.values()) {
      try (TappedRing ring = new TappedRing(4, 1, shape)) {
        lines.add("# 4 ranks, " + shape);
        ring.tap.flows().stream()
            .filter(flow -> flow.byDialler)
            .map(Flow::name)
            .distinct()
            .forEach(lines::add);
        addFormingFrames(lines, ring);
      }
    }
  }

  /** The roll call, the choice of links, and the envelopes as their senders wrote them. */
  private static void addFormingFrames(List<String> lines, TappedRing ring) {
    addFrames(lines, ring, "0[01].*");
    Map<String, List<String>> envelopes = new TreeMap<>();
    for (Tap.Frame frame : ring.tap.frames()) {
      if (frame.text().startsWith("20 %02x00 ".formatted(frame.flow().from))) {
        String fromAndTo = frame.text().substring(0, "20 0000 0000".length());
        envelopes.computeIfAbsent(fromAndTo, unused -> new ArrayList<>()).add(frame.text());
      }
    }
    envelopes.values().forEach(lines::addAll);
  }

  /** Only rank 0 has news in each case, so nothing depends on who is first. */
  private static void notices(List<String> lines) throws IOException {
    try (TappedRing ring = new TappedRing(2, 1, MESH, "timeout=3s")) {
      lines.add("heartbeat: " + firstFrame(ring, "10"));
      Ranks.each(ring.groups, Group::barrier);
      ring.groups.get(0).send(TypedBuffer.of(new int[1]), 1);
      ring.groups.get(1).recv(TypedBuffer.of(new int[1]), 0);
      ring.groups.get(0).close();
      lines.add("goodbye: " + firstFrame(ring, "12 .*"));
    }
    try (TappedRing ring = new TappedRing(2, 1, MESH)) {
      var unused =
          Ranks.start(
              Executors.callable(() -> ring.groups.get(0).recv(TypedBuffer.of(new int[2]), 1)));
      lines.add("stalled: " + firstFrame(ring, "13 0000 .* 01 .*"));
      ring.groups.get(1).send(TypedBuffer.of(new int[1]), 0);
      lines.add("mismatch: " + firstFrame(ring, "11 .*"));
    }
    try (TappedRing ring = new TappedRing(2, 1, MESH, "call-timeout=100ms")) {
      Ranks.thrown(ring.groups.subList(0, 1), group -> group.allSum(new float[3]));
      lines.add("time-out: " + firstFrame(ring, "11 .*"));
    }
    try (TappedRing ring = new TappedRing(2, 1, MESH)) {
      split(ring, 2).get(0).close();
      lines.add("goodbye of a sub-group: " + firstFrame(ring, "20 .* <length:2> 12 .*"));
      ring.groups.get(0).abort(new IllegalStateException("recorded"));
      lines.add("abort: " + firstFrame(ring, "11 .*"));
    }
  }

  /** One thread plays both ranks, so that each message finds the file in a known state. */
  private static void sharedMemory(List<String> lines) throws IOException {
    try (TappedRing ring = new TappedRing(2, 1, MESH, "shared-memory=true")) {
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

  private static void calls(List<String> lines, int size, int addresses, TappedRing.Shape shape)
      throws IOException {
    try (TappedRing ring = new TappedRing(size, addresses, shape)) {
      for (EveryCall.Step step : EveryCall.steps(size, addresses)) {
        Ranks.each(ring.groups, step.call()::accept);
        lines.add(step.name() + ": " + takeData(ring, data -> data));
      }
      for (int ranksOfAColor = size; ranksOfAColor >= 2; ranksOfAColor -= 2) {
        List<Group> subGroups = split(ring, ranksOfAColor);
        lines.add("split by " + ranksOfAColor + ": " + takeData(ring, Transcript::withoutIds));
        for (int count : new int[] {1, 100_000}) {
          Ranks.each(subGroups, group -> EveryCall.sum(group, count));
          lines.add("allSum " + count + " of a sub-group: " + takeData(ring, data -> data));
        }
      }
    }
  }

  /** Sub-groups of consecutive ranks, each in reverse order. They end with the ring. */
  private static List<Group> split(TappedRing ring, int ranksOfAColor) {
    return Ranks.map(
        ring.groups,
        group -> group.split(group.rank() / ranksOfAColor, KEY_MARK + group.size() - group.rank()));
  }

  /** Blanks the random id that follows each key of a split. */
  private static byte[] withoutIds(byte[] data) {
    ByteBuffer words = ByteBuffer.wrap(data).order(LITTLE_ENDIAN);
    for (int id = Integer.BYTES; id + Long.BYTES <= data.length; id++) {
      if ((words.getInt(id - Integer.BYTES) & ~0xff) == KEY_MARK) {
        words.putLong(id, 0);
      }
    }
    return data;
  }

  /** The least of the last call's headers, a checksum of its data, and the bytes on each link. */
  private static String takeData(TappedRing ring, UnaryOperator<byte[]> mask) {
    TreeSet<String> headers = new TreeSet<>();
    List<String> counts = new ArrayList<>();
    CRC32 checksum = new CRC32();
    for (Flow flow : ring.tap.flows()) {
      byte[] data = mask.apply(flow.takeData());
      if (data.length > 0) {
        headers.add(HexFormat.of().formatHex(data, 0, HEADER_BYTES));
        counts.add(flow.from + ">" + flow.to + ":" + data.length);
        checksum.update(flow.name().getBytes(UTF_8));
        checksum.update(data);
      }
    }
    return "%s %08x %s".formatted(headers.first(), checksum.getValue(), counts);
  }

  /** Without repeats on a join connection, where a rank says things again while it waits. */
  private static void addFrames(List<String> lines, TappedRing ring, String pattern) {
    Map<String, List<String>> byFlow = new TreeMap<>();
    for (Tap.Frame frame : ring.tap.frames()) {
      if (frame.text().matches(pattern)) {
        List<String> texts =
            byFlow.computeIfAbsent(frame.flow().name(), unused -> new ArrayList<>());
        if (frame.flow().role == Flow.DATA || !texts.contains(frame.text())) {
          texts.add(frame.text());
        }
      }
    }
    byFlow.forEach((name, texts) -> lines.add(name + ": " + texts));
  }

  private static String firstFrame(TappedRing ring, String pattern) {
    return PairOfRanks.soon()
        .until(
            () ->
                ring.tap.frames().stream()
                    .filter(frame -> frame.flow().from == 0 && frame.flow().role != Flow.DATA)
                    .map(Tap.Frame::text)
                    .filter(text -> text.matches(pattern))
                    .findFirst(),
            found -> found.isPresent())
        .orElseThrow();
  }
}
