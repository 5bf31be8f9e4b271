package io.nuvec.distributed.state;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.state.CheckpointHeader.Tensor;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A safetensors file whose header has been read. An {@link IOException} means that it is damaged or
 * cannot be read.
 */
record CheckpointFile(Path path, CheckpointHeader header, long dataStart) {
  /** What the safetensors library allows. */
  private static final long MOST_HEADER_BYTES = 100_000_000;

  private static final int WRITE_BYTES = 256 * 1024;

  /** Writes a new file, and returns once it is on the disk. */
  static void write(Path path, Position position, long seed, List<Part> parts) throws IOException {
    // With the widest elements first, every tensor is aligned.
    List<Part> ordered =
        parts.stream().sorted(Comparator.comparingInt(part -> -part.dtype().byteSize())).toList();
    List<Tensor> tensors = new ArrayList<>();
    for (Part part : ordered) {
      Digest digest = part.digest();
      tensors.add(new Tensor(part.name(), part.dtype(), digest.bytes(), digest.value()));
    }
    byte[] header = new CheckpointHeader(position, seed, tensors).encode();
    try (FileChannel file = FileChannel.open(path, CREATE_NEW, WRITE)) {
      OutputStream out = new BufferedOutputStream(Channels.newOutputStream(file), WRITE_BYTES);
      new DataOutputStream(out).writeLong(Long.reverseBytes(header.length));
      out.write(header);
      ordered.forEach(part -> part.save(out));
      out.flush();
      file.force(true);
    }
  }

  static CheckpointFile read(Path path) throws IOException {
    try (FileChannel file = FileChannel.open(path)) {
      long size = file.size();
      long headerBytes =
          Long.reverseBytes(new DataInputStream(FileRange.open(file, 0, Long.BYTES)).readLong());
      if (headerBytes < 0 || headerBytes > Math.min(MOST_HEADER_BYTES, size - Long.BYTES)) {
        throw new IOException(
            "it claims a header of %s bytes, and has %d in all"
                .formatted(Long.toUnsignedString(headerBytes), size));
      }
      long dataStart = Long.BYTES + headerBytes;
      CheckpointHeader header =
          CheckpointHeader.decode(FileRange.open(file, Long.BYTES, dataStart), path);
      long claimed = dataStart + header.tensors().stream().mapToLong(Tensor::bytes).sum();
      if (claimed != size) {
        throw new IOException("it has %d bytes, and its header says %d".formatted(size, claimed));
      }
      return new CheckpointFile(path, header, dataStart);
    }
  }

  Position position() {
    return header.position();
  }

  /** Throws an {@link IllegalStateException} if it was written for other parts or another seed. */
  void requireFits(Copy copy) {
    Map<String, Tensor> left = new TreeMap<>();
    header.tensors().forEach(tensor -> left.put(tensor.name(), tensor));
    for (Part part : copy.parts) {
      Tensor tensor = left.remove(part.name());
      if (tensor == null || !part.accepts(tensor.dtype(), tensor.count())) {
        throw misfit("part '" + part.name() + "'", shapeOf(tensor), part.shape());
      }
    }
    if (!left.isEmpty()) {
      Tensor extra = left.values().iterator().next();
      throw misfit("part '" + extra.name() + "'", shapeOf(extra), "missing");
    } else if (header.seed() != copy.seed) {
      throw misfit("the seed", header.seed(), copy.seed);
    }
  }

  /** Checks all the data before it changes the copy. Returns how many bytes that is. */
  long loadInto(Copy copy) throws IOException {
    try (FileChannel file = FileChannel.open(path)) {
      Map<String, Supplier<InputStream>> data = new HashMap<>();
      long offset = dataStart;
      for (Tensor tensor : header.tensors()) {
        long start = offset;
        Supplier<InputStream> range = () -> FileRange.open(file, start, start + tensor.bytes());
        Digest digest = new Digest();
        range.get().transferTo(digest);
        if (digest.value() != tensor.digest()) {
          throw new IOException("part '" + tensor.name() + "' does not match its digest");
        }
        data.put(tensor.name(), range);
        offset += tensor.bytes();
      }
      copy.replace(
          position(),
          copy.parts,
          /* backUp= */ copy.step() > 0,
          () -> copy.parts.forEach(part -> part.load(requireNonNull(data.get(part.name())).get())));
      return offset - dataStart;
    }
  }

  private static String shapeOf(@Nullable Tensor tensor) {
    return tensor == null
        ? "missing"
        : tensor.dtype().name().toLowerCase(Locale.ROOT) + " x " + tensor.count();
  }

  private IllegalStateException misfit(String subject, Object stored, Object own) {
    return new IllegalStateException(
        "%s is %s in the checkpoint %s, but %s here. Build the state that wrote it, or give this one another folder."
            .formatted(subject, stored, path, own));
  }
}
