package io.nuvec.distributed.internal.store;

import java.io.IOException;

/** The limit on a record, so that whatever a store holds cannot fill the heap. */
public final class RecordSize {
  /** In bytes, as stored. A record of 1,024 members takes about 120 KB. */
  public static final int LIMIT = 4 << 20;

  private RecordSize() {}

  /** Call it before reading any of the text. */
  public static void checkStored(long bytes) throws IOException {
    if (bytes > LIMIT) {
      throw new IOException(
          "the record has more than the limit of %s bytes, so no group wrote it. Restore it, or delete it to start the group afresh"
              .formatted(LIMIT));
    }
  }

  /** What could not be read back must not be written. */
  public static void checkNew(long bytes) throws IOException {
    if (bytes > LIMIT) {
      throw new IOException(
          "the new record has %s bytes, and the limit is %s. Shorten elastic.member-id"
              .formatted(bytes, LIMIT));
    }
  }
}
