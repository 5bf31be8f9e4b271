package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.net.FrameLength;
import io.nuvec.distributed.internal.net.Sockets;
import java.io.IOException;

/**
 * A TCP link of the nuvec wire. Its bytes travel in frames, so that empty ones can keep the
 * connection in use at any point of a call. NATs and proxies forget a connection that is idle, and
 * without a steady trickle a dead connection looks like one whose peer has nothing to say.
 *
 * <p>A frame's prefix is a wide {@link FrameLength}, which keeps the elements behind it aligned.
 */
public final class FramedLink implements Link {
  private static final int PREFIX_BYTES = FrameLength.WIDE_BYTES;

  private static final int LONGEST_FRAME = 1 << 30;

  /** In place of a length: the sender has heard the receiver's goodbye, and will send no more. */
  private static final int LAST = Integer.MAX_VALUE;

  private final TcpLink socket;
  private final Memory prefixOut = Memory.allocate(PREFIX_BYTES);
  private final Memory prefixIn = Memory.allocate(PREFIX_BYTES);
  private int prefixToSend;
  private int frameToSend;
  private boolean sentLast;
  private int prefixReceived;
  private int frameToReceive;
  private boolean receivedLast;
  private long receivedWhenTended;

  public FramedLink(TcpLink socket) {
    this.socket = socket;
  }

  @Override
  public String transport() {
    return socket.transport();
  }

  /** A frame is as long as what the caller has ready, so only a full socket can hold it up. */
  @Override
  public long write(Memory source, long offset, long bytes) throws IOException {
    if (bytes == 0) {
      return 0;
    }
    if (sentLast) {
      throw Sockets.ended();
    }
    if (frameToSend == 0 && finishPrefix()) {
      frameToSend = (int) Math.min(bytes, LONGEST_FRAME);
      beginPrefix(frameToSend);
    }
    long taken = finishPrefix() ? socket.write(source, offset, Math.min(bytes, frameToSend)) : 0;
    frameToSend -= (int) taken;
    if (taken == 0) {
      // What is in the way may be a prefix, of which the caller knows nothing.
      socket.flush();
    }
    return taken;
  }

  @Override
  public boolean flush() throws IOException {
    return socket.flush();
  }

  @Override
  public int poll() throws IOException {
    return reachFrame(/* sparingly= */ false) ? Math.min(socket.poll(), frameToReceive) : 0;
  }

  @Override
  public Memory window() {
    return socket.window();
  }

  @Override
  public long windowOffset() {
    return socket.windowOffset();
  }

  @Override
  public void consume(int bytes) {
    socket.consume(bytes);
    frameToReceive -= bytes;
  }

  @Override
  public long read(Memory target, long offset, long bytes) throws IOException {
    if (!reachFrame(/* sparingly= */ TcpLink.bypasses(target, bytes))) {
      return 0;
    }
    long read = socket.read(target, offset, Math.min(bytes, frameToReceive));
    frameToReceive -= (int) read;
    return read;
  }

  @Override
  public void prepareSleep(Sleeper sleeper, boolean reading, boolean writing) throws IOException {
    socket.prepareSleep(sleeper, reading, writing);
  }

  @Override
  public boolean tend(Pulse pulse) throws IOException {
    IOException end = socket.readAhead();
    if (end != null) { // A peer that has left waits for the last frame or for this.
      Sockets.closeQuietly(socket::endOutput);
      throw end;
    }
    if (finishPrefix() && socket.flush() && pulse != Pulse.NONE && frameToSend == 0 && !sentLast) {
      sentLast = pulse == Pulse.LAST;
      beginPrefix(sentLast ? LAST : 0);
      finishPrefix();
      socket.flush();
    }
    boolean full = socket.isFull();
    while (frameToReceive == 0 && socket.hasUnread()) {
      readPrefix(/* sparingly= */ false);
    }
    boolean heard = socket.received() != receivedWhenTended;
    receivedWhenTended = socket.received();
    return heard || full;
  }

  /** A keep-alive that met a closed socket would reset it, and lose what is still to be sent. */
  @Override
  public boolean drain() throws IOException {
    socket.endOutput();
    for (int unwanted = poll(); unwanted > 0; unwanted = poll()) {
      consume(unwanted);
    }
    return receivedLast;
  }

  @Override
  public void close() {
    socket.close();
  }

  private void beginPrefix(int length) {
    prefixOut.setBits(0, PREFIX_BYTES, FrameLength.encodeWide(length));
    prefixToSend = PREFIX_BYTES;
  }

  private boolean finishPrefix() throws IOException {
    if (prefixToSend > 0) {
      prefixToSend -= (int) socket.write(prefixOut, PREFIX_BYTES - prefixToSend, prefixToSend);
    }
    return prefixToSend == 0;
  }

  /**
   * Reads up to the next bytes of data, and returns whether it got there.
   *
   * @param sparingly leaves those bytes in the kernel, from where they can go straight to their
   *     place
   */
  private boolean reachFrame(boolean sparingly) throws IOException {
    while (frameToReceive == 0) {
      if (!readPrefix(sparingly)) {
        return false;
      }
    }
    return true;
  }

  private boolean readPrefix(boolean sparingly) throws IOException {
    int missing = PREFIX_BYTES - prefixReceived;
    int available = sparingly ? socket.pollAtMost(missing) : socket.poll();
    long prefix;
    if (prefixReceived == 0 && available >= PREFIX_BYTES) {
      prefix = socket.window().getBits(socket.windowOffset(), PREFIX_BYTES);
      socket.consume(PREFIX_BYTES);
    } else {
      prefixReceived += available == 0 ? 0 : (int) socket.read(prefixIn, prefixReceived, missing);
      if (prefixReceived < PREFIX_BYTES) {
        return false;
      }
      prefixReceived = 0;
      prefix = prefixIn.getBits(0, PREFIX_BYTES);
    }
    int length;
    try {
      length = FrameLength.decodeWide(prefix);
    } catch (IOException e) {
      throw socket.fail(e);
    }
    receivedLast |= length == LAST;
    frameToReceive = length == LAST ? 0 : length;
    return true;
  }
}
