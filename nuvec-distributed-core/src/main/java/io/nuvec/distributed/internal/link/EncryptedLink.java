package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.link.RecordQueue.Bytes;
import io.nuvec.distributed.internal.link.RecordQueue.Entry;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.net.CipherState;
import io.nuvec.distributed.internal.net.Ciphers;
import io.nuvec.distributed.internal.net.FrameLength;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts another link, in records of at most 64 KiB. No byte of a record is handed on before its
 * tag is checked.
 *
 * <p>Alone, the link's thread has one record under way in each direction. With a {@link
 * CipherHelper} it has several, and turns to other work while the cipher runs.
 */
public final class EncryptedLink implements Link {
  /**
   * Leaves room for a call's header, and is a multiple of the cache line, so that records of a
   * large message hold whole elements.
   */
  private static final int MAX_PLAIN = PACKET + 64;

  private final Link inner;
  private final Ciphers ciphers;
  private final RecordQueue outgoing = new RecordQueue(this::seal);
  private final RecordQueue incoming = new RecordQueue(this::open);
  private final CipherHelper helper;
  private Bytes window = incoming.filling().output;
  private boolean holdsWindow;
  private boolean aboutToSleep;

  /** Why no more can be read. The records before it come first. */
  private @Nullable IOException end;

  public EncryptedLink(Link inner, Ciphers ciphers) {
    this(inner, ciphers, CipherHelper.Cores.OTHERS);
  }

  EncryptedLink(Link inner, Ciphers ciphers, CipherHelper.Cores cores) {
    this.inner = inner;
    this.ciphers = ciphers;
    helper = new CipherHelper(outgoing, incoming, cores);
  }

  @Override
  public String transport() {
    return inner.transport() + "+aes-gcm";
  }

  /** Encrypts record after record while the inner link takes them, so that they share a flush. */
  @Override
  public long write(Memory source, long offset, long bytes) throws IOException {
    long taken = 0;
    while (taken < bytes && makeRoom()) {
      Bytes plain = outgoing.filling().input;
      int count = (int) Math.min(bytes - taken, MAX_PLAIN - plain.end);
      source.copyTo(offset + taken, plain.memory, plain.end, count);
      plain.end += count;
      taken += count;
      if (plain.end == MAX_PLAIN) {
        outgoing.add();
        helper.invite();
      }
    }
    return taken;
  }

  @Override
  public boolean flush() throws IOException {
    if (outgoing.isFilling()) {
      outgoing.add();
    }
    boolean handedOver = passOn();
    return inner.flush() && handedOver;
  }

  @Override
  public int poll() throws IOException {
    while (!holdsWindow) {
      collectRecords();
      Entry opened = incoming.first(isHelped());
      if (opened == null) {
        if (end != null && incoming.size() == 0) {
          throw end;
        }
        return 0;
      }
      window = opened.output;
      holdsWindow = true;
      releaseIfRead();
    }
    return window.remaining();
  }

  @Override
  public Memory window() {
    return window.memory;
  }

  @Override
  public long windowOffset() {
    return window.start;
  }

  @Override
  public void consume(int bytes) {
    window.start += bytes;
    releaseIfRead();
  }

  @Override
  public void prepareSleep(Sleeper sleeper, boolean reading, boolean writing) throws IOException {
    aboutToSleep = true;
    inner.prepareSleep(sleeper, reading, writing);
  }

  @Override
  public void endSleep() throws IOException {
    aboutToSleep = false;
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

  /** The helper cannot end a sleep, so the last try before one leaves nothing to it. */
  private boolean isHelped() {
    return helper.isPresent() && !aboutToSleep;
  }

  private boolean hasRoom(RecordQueue queue) {
    return queue.size() < (isHelped() ? RecordQueue.CAPACITY : 1);
  }

  private boolean makeRoom() throws IOException {
    if (!hasRoom(outgoing)) {
      passOn();
    }
    return hasRoom(outgoing);
  }

  private void seal(Bytes plain, Bytes record) {
    int length = plain.end + CipherState.TAG_BYTES;
    record.memory.setBits(0, FrameLength.BYTES, FrameLength.encode(length));
    ciphers.sending().seal(plain.array, plain.end, record.array, FrameLength.BYTES);
    record.end = FrameLength.BYTES + length;
  }

  private void open(Bytes record, Bytes plain) throws IOException {
    int length = record.end - FrameLength.BYTES;
    plain.end = ciphers.receiving().open(record.array, FrameLength.BYTES, length, plain.array);
  }

  /** Hands sealed records to the inner link; true once none is left. */
  private boolean passOn() throws IOException {
    for (Entry next; (next = outgoing.first(isHelped())) != null; outgoing.removeFirst()) {
      Bytes sealed = next.output;
      while (sealed.remaining() > 0) {
        int taken = (int) inner.write(sealed.memory, sealed.start, sealed.remaining());
        if (taken == 0) {
          return false;
        }
        sealed.start += taken;
      }
    }
    return outgoing.size() == 0;
  }

  private void releaseIfRead() {
    if (holdsWindow && window.remaining() == 0) {
      holdsWindow = false;
      incoming.removeFirst();
    }
  }

  private void collectRecords() {
    try {
      while (end == null && hasRoom(incoming) && collect(incoming.filling().input)) {
        boolean full = incoming.filling().input.end > MAX_PLAIN;
        incoming.add();
        if (full) {
          helper.invite();
        }
      }
    } catch (IOException e) {
      end = e;
    }
  }

  /** Reads what has arrived of a record; true once that is all of it. */
  private boolean collect(Bytes record) throws IOException {
    if (!readUpTo(record, FrameLength.BYTES)) {
      return false;
    }
    int length = FrameLength.decode((int) record.memory.getBits(0, FrameLength.BYTES));
    return readUpTo(record, FrameLength.BYTES + length);
  }

  private boolean readUpTo(Bytes record, int bytes) throws IOException {
    while (record.end < bytes) {
      int read = (int) inner.read(record.memory, record.end, bytes - record.end);
      if (read == 0) {
        return false;
      }
      record.end += read;
    }
    return true;
  }
}
