package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.net.CipherState;
import io.nuvec.distributed.internal.net.Ciphers;
import io.nuvec.distributed.internal.net.FrameLength;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Encrypts another link, in records of at most 64 KiB. No byte of a record is handed on before its
 * tag is checked. The records live in arrays, where the JDK's AES-GCM is fastest.
 */
public final class EncryptedLink implements Link {
  /**
   * Leaves room for a call's header, and is a multiple of the cache line, so that records of a
   * large message hold whole elements.
   */
  private static final int MAX_PLAIN = PACKET + 64;

  /**
   * The JDK's AES-GCM is some forty times slower until it has been called often enough to be
   * compiled. So a process's first records are short, which gets it there in fewer bytes.
   */
  private static final int COLD_PLAIN = 1024;

  private static final AtomicInteger COLD_RECORDS_OF_PROCESS = new AtomicInteger(32 * 1024);

  private final Link inner;
  private final Ciphers ciphers;
  private final AtomicInteger coldRecordsLeft;
  private final Stage plainOut = new Stage();
  private final Stage recordOut = new Stage();
  private final Stage recordIn = new Stage();
  private final Stage plainIn = new Stage();

  public EncryptedLink(Link inner, Ciphers ciphers) {
    this(inner, ciphers, COLD_RECORDS_OF_PROCESS);
  }

  EncryptedLink(Link inner, Ciphers ciphers, AtomicInteger coldRecordsLeft) {
    this.coldRecordsLeft = coldRecordsLeft;
    this.inner = inner;
    this.ciphers = ciphers;
  }

  @Override
  public String transport() {
    return inner.transport() + "+aes-gcm";
  }

  /** Encrypts record after record while the inner link takes them, so that they share a flush. */
  @Override
  public long write(Memory source, long offset, long bytes) throws IOException {
    long taken = 0;
    while (taken < bytes && (room() > 0 || encrypt())) {
      int count = (int) Math.min(bytes - taken, room());
      source.copyTo(offset + taken, plainOut.memory, plainOut.end, count);
      plainOut.end += count;
      taken += count;
    }
    return taken;
  }

  @Override
  public boolean flush() throws IOException {
    boolean handedOver = encrypt() && passOn();
    return inner.flush() && handedOver;
  }

  @Override
  public int poll() throws IOException {
    while (plainIn.remaining() == 0 && collect(FrameLength.BYTES)) {
      int length = FrameLength.decode((int) recordIn.memory.getBits(0, FrameLength.BYTES));
      if (!collect(FrameLength.BYTES + length)) {
        break;
      }
      plainIn.end =
          ciphers.receiving().open(recordIn.bytes, FrameLength.BYTES, length, plainIn.bytes);
      plainIn.start = 0;
      recordIn.end = 0;
    }
    return plainIn.remaining();
  }

  @Override
  public Memory window() {
    return plainIn.memory;
  }

  @Override
  public long windowOffset() {
    return plainIn.start;
  }

  @Override
  public void consume(int bytes) {
    plainIn.start += bytes;
  }

  @Override
  public void prepareSleep(Sleeper sleeper, boolean reading, boolean writing) throws IOException {
    inner.prepareSleep(sleeper, reading, writing);
  }

  @Override
  public void endSleep() throws IOException {
    inner.endSleep();
  }

  @Override
  public boolean tend(Pulse pulse) throws IOException {
    return inner.tend(pulse);
  }

  @Override
  public void checkCable() throws IOException {
    inner.checkCable();
  }

  @Override
  public long messagesSent() {
    return inner.messagesSent();
  }

  @Override
  public void peerHasSent(long messages) {
    inner.peerHasSent(messages);
  }

  @Override
  public boolean drain() throws IOException {
    return inner.drain();
  }

  @Override
  public void close() {
    inner.close();
  }

  /** The plain bytes that the next record can still take. */
  private int room() {
    return (coldRecordsLeft.get() > 0 ? COLD_PLAIN : MAX_PLAIN) - plainOut.end;
  }

  /** Makes a record of the plain bytes, if any; false while the last record is in the way. */
  private boolean encrypt() throws IOException {
    if (!passOn()) {
      return false;
    }
    if (plainOut.end > 0) {
      int length = plainOut.end + CipherState.TAG_BYTES;
      recordOut.memory.setBits(0, FrameLength.BYTES, FrameLength.encode(length));
      ciphers.sending().seal(plainOut.bytes, plainOut.end, recordOut.bytes, FrameLength.BYTES);
      recordOut.start = 0;
      recordOut.end = FrameLength.BYTES + length;
      plainOut.end = 0;
      if (coldRecordsLeft.get() > 0) {
        coldRecordsLeft.decrementAndGet();
      }
    }
    return true;
  }

  /** Hands the encrypted record to the inner link; true once all of it is there. */
  private boolean passOn() throws IOException {
    while (recordOut.remaining() > 0) {
      int taken = (int) inner.write(recordOut.memory, recordOut.start, recordOut.remaining());
      if (taken == 0) {
        return false;
      }
      recordOut.start += taken;
    }
    return true;
  }

  /** Reads until the record's first {@code bytes} are here; false if they have not all arrived. */
  private boolean collect(int bytes) throws IOException {
    while (recordIn.end < bytes) {
      int read = (int) inner.read(recordIn.memory, recordIn.end, bytes - recordIn.end);
      if (read == 0) {
        return false;
      }
      recordIn.end += read;
    }
    return true;
  }

  private static final class Stage {
    final byte[] bytes = new byte[FrameLength.BYTES + FrameLength.MAX];
    final Memory memory = Memory.wrap(ByteBuffer.wrap(bytes));
    int start;
    int end;

    int remaining() {
      return end - start;
    }
  }
}
