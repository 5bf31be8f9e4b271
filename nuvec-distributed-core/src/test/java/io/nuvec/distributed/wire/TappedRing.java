package io.nuvec.distributed.wire;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Ranks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A ring in this JVM whose every connection passes through a {@link Tap}. */
final class TappedRing implements AutoCloseable {
  final Tap tap;
  final List<Group> groups;
  final List<ByteBuffer> sharedFiles = new CopyOnWriteArrayList<>();

  /** What the ranks' hostfiles say of each other. */
  enum Shape {
    MESH,
    /** A rank knows only its neighbours' addresses. */
    NEIGHBOURS,
    /** A mesh whose odd ranks have another name for loopback, and so count as another host. */
    TWO_HOSTS;

    private boolean hides(int peer, int rank, int size) {
      return this == NEIGHBOURS && (rank + 1) % size != peer && (peer + 1) % size != rank;
    }

    private String hostOf(int rank) {
      return this == TWO_HOSTS && rank % 2 == 1 ? "localhost" : "127.0.0.1";
    }
  }

  /** Each setting is {@code name=value}. */
  TappedRing(int size, int addresses, Shape shape, String... settings) {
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
              List<List<String>> hosts = new ArrayList<>();
              for (int peer = 0; peer < size; peer++) {
                List<Integer> others =
                    shape.hides(peer, rank, size) ? List.of(0) : tapped.get(peer);
                hosts.add(quoted(shape.hostOf(peer), peer == rank ? own.get(peer) : others));
              }
              return connect(rank, hosts.toString(), settings);
            });
  }

  @Override
  public void close() throws IOException {
    Ranks.close(groups);
    tap.close();
  }

  private static List<String> quoted(String host, List<Integer> ports) {
    return ports.stream().map(port -> "\"" + host + ":" + port + "\"").toList();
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
