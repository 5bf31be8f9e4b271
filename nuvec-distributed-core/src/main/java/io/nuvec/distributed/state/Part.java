package io.nuvec.distributed.state;

import io.nuvec.distributed.DType;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.function.LongSupplier;

/** A named piece of the state. Whatever fails in it is an {@link IllegalStateException}. */
sealed interface Part permits BufferPart, StreamPart {
  String name();

  /** The type of its tensor in a checkpoint. */
  DType dtype();

  /** What must be the same on all members, in words. */
  String shape();

  /** Whether it can load a tensor of this type and count. */
  boolean accepts(DType dtype, long count);

  void save(OutputStream out);

  void load(InputStream in);

  /** A quick digest. Parts whose probes differ are different, and others may be. */
  long probe();

  /** Room for the part's content at one moment. */
  Snapshot newSnapshot();

  default Digest digest() {
    Digest digest = new Digest();
    save(digest);
    return digest;
  }

  default IllegalStateException failure(String verb, Exception cause) {
    return new IllegalStateException(
        "part '%s' could not be %s: %s".formatted(name(), verb, cause), cause);
  }

  /**
   * A part that holds what another did at one moment.
   *
   * @param take copies the original's present content into {@code content}, and gives its bytes
   */
  record Snapshot(Part content, LongSupplier take) {}
}
