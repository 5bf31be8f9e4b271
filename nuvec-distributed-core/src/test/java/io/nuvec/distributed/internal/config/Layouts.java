package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.config.GroupConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiFunction;

/** Takes settings and files through the same path as forming does. */
final class Layouts {
  private Layouts() {}

  static Layout of(GroupConfig.Builder builder) {
    return ((Selection.Chosen) ConfigAccess.of(builder.build()).select(true, Backend.ANY)).layout();
  }

  static RingLayout ring(byte[] hostfile, int rank) {
    return (RingLayout)
        withFile(hostfile, GroupConfig.builder().rank(rank), GroupConfig.Builder::ringHostfile);
  }

  static JacclLayout jaccl(byte[] deviceFile, boolean preferRing) {
    GroupConfig.Builder builder =
        GroupConfig.builder()
            .rank(0)
            .jacclCoordinator("127.0.0.1:1")
            .set("jaccl.prefer-ring", Boolean.toString(preferRing));
    return (JacclLayout) withFile(deviceFile, builder, GroupConfig.Builder::jacclDevices);
  }

  private static Layout withFile(
      byte[] contents,
      GroupConfig.Builder builder,
      BiFunction<GroupConfig.Builder, Path, GroupConfig.Builder> setFile) {
    try {
      Path file = Files.write(Files.createTempFile("layout", ".json"), contents);
      try {
        return of(setFile.apply(builder, file));
      } finally {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
