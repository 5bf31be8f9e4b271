package io.nuvec.distributed.release;

import static java.util.stream.Collectors.joining;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.FreePorts;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Ranks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A ring in this JVM whose every connection passes through a {@link Tap}. */
final class TappedRing implements AutoCloseable {
  final Tap tap;
  final List<Group> groups;
  final List<ByteBuffer> sharedFiles = new CopyOnWriteArrayList<>();

  /** Each setting is {@code name=value}. Without {@code mesh}, a rank knows only its neighbours. */
  TappedRing(int size, int addresses, boolean mesh, String... settings) {
    tap = new Tap(flow -> RingFrames.readerOf(flow, size, sharedFiles::add));
    List<List<Integer>> own =
        Stream.generate(() -> Stream.generate(FreePorts::next).limit(addresses).toList())
            .limit(size)
            .toList();
    List<List<Integer>> tapped =
        own.stream().map(ports -> ports.stream().map(tap::before).toList()).toList();
    groups =
        Ranks.times(
            size,
            rank -> {
              Stream<List<Integer>> ports =
                  IntStream.range(0, size)
                      .mapToObj(
                          peer ->
                              peer == rank
                                  ? own.get(peer)
                                  : mesh || areNeighbours(rank, peer, size)
                                      ? tapped.get(peer)
                                      : List.of(0));
              return connect(rank, hostfile(ports), settings);
            });
  }

  /** The text of a hostfile with these ports of loopback. */
  static String hostfile(Stream<List<Integer>> portsOfEachRank) {
    return portsOfEachRank
        .map(ports -> ports.stream().map(port -> "\"127.0.0.1:" + port + "\"").toList() + "")
        .collect(joining(",", "[", "]"));
  }

  static boolean areNeighbours(int rank, int peer, int size) {
    return (rank + 1) % size == peer || (peer + 1) % size == rank;
  }

  @Override
  public void close() throws IOException {
    Ranks.close(groups);
    tap.close();
  }

  private static Group connect(int rank, String hosts, String... settings) throws IOException {
    Path hostfile = Files.writeString(Files.createTempFile("hosts", ".json"), hosts);
    try {
      GroupConfig.Builder builder =
          GroupConfig.builder().rank(rank).ringHostfile(hostfile).set("shared-memory", "false");
      for (String setting : settings) {
        String[] nameAndValue = setting.split("=", 2);
        builder.set(nameAndValue[0], nameAndValue[1]);
      }
      return Distributed.connect(builder.build());
    } finally {
      Files.delete(hostfile);
    }
  }
}
