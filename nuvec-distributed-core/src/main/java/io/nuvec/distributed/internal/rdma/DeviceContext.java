package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.GroupUnavailableException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.StampedLock;

/**
 * An open device with its protection domain and registered memory, which all queue pairs of the
 * process share. None of these is ever freed: on Thunderbolt that has deadlocked the kernel, and a
 * device has only about 11 domains. Queue pairs are made and destroyed under this object's monitor.
 */
final class DeviceContext {
  /** Sends need only local writes, but these three are what is known to work on Thunderbolt. */
  private static final int THUNDERBOLT_ACCESS =
      Abi.IBV_ACCESS_LOCAL_WRITE | Abi.IBV_ACCESS_REMOTE_READ | Abi.IBV_ACCESS_REMOTE_WRITE;

  final Verbs verbs;
  final String name;
  final long handle;
  final long protectionDomain;

  /** Keeps them reachable, as the device may write to one that a queue pair failed to release. */
  private final List<Region> regions = new ArrayList<>();

  private final Deque<Region> spareRegions = new ArrayDeque<>();

  /** Posting on one queue pair while another of the device is destroyed has crashed processes. */
  private final StampedLock postOrDestroy = new StampedLock();

  private final NativeBlock portAttributes = new NativeBlock(Abi.STRUCT_ROOM);

  DeviceContext(Verbs verbs, String name, long handle) {
    this.verbs = verbs;
    this.name = name;
    this.handle = handle;
    protectionDomain =
        created(
            verbs.allocPd(handle),
            "ibv_alloc_pd",
            "Check its cable, and end other programs that use it: it has few protection domains.");
  }

  synchronized Region takeRegion() {
    Region region = spareRegions.poll();
    if (region != null) {
      // Whole messages are sent, so an earlier group's bytes would travel as padding.
      region.memory().cleared();
      return region;
    }
    NativeBlock memory = Region.allocate(Region.ADDRESS_WRAP);
    long registration =
        created(
            verbs.regMr(protectionDomain, memory.address, Region.BYTES, access()),
            "ibv_reg_mr",
            "Raise the limit on locked memory (ulimit -l): each link locks 1 MiB.");
    region = new Region(memory, NativeBlock.intAt(registration, Abi.MR_LKEY));
    regions.add(region);
    return region;
  }

  /** Only once the queue pair that used it is destroyed. */
  synchronized void giveBack(Region region) {
    spareRegions.push(region);
  }

  /** Destroys those of the two that are not null, and says whether the queue pair is gone. */
  boolean destroy(long queuePair, long completionQueue) {
    long stamp = postOrDestroy.writeLock();
    try {
      boolean gone = queuePair == 0 || verbs.destroyQp(queuePair) == 0;
      if (gone && completionQueue != 0) {
        verbs.destroyCq(completionQueue);
      }
      return gone;
    } finally {
      postOrDestroy.unlockWrite(stamp);
    }
  }

  synchronized boolean portIsDown() {
    return verbs.queryPort(handle, PortStatus.NUMBER, portAttributes.address) == 0
        && portAttributes.bytes.getInt(Abi.PORT_ATTR_STATE) == Abi.IBV_PORT_DOWN;
  }

  Verbs.DataPath dataPath() {
    return new GuardedDataPath(verbs.dataPath(handle), postOrDestroy);
  }

  int access() {
    return verbs.platform() == Platform.LINUX ? Abi.IBV_ACCESS_LOCAL_WRITE : THUNDERBOLT_ACCESS;
  }

  /** Checks the result of a call that returns a pointer. */
  long created(long pointer, String call, String wayOut) {
    if (pointer == 0) {
      throw refused(name, call, verbs.errno(), wayOut);
    }
    return pointer;
  }

  /** Checks the result of a call that returns an error number, or -1 and leaves it in errno. */
  void succeeded(int status, String call, String wayOut) {
    if (status != 0) {
      throw refused(name, call, status > 0 ? status : verbs.errno(), wayOut);
    }
  }

  static GroupUnavailableException refused(String device, String call, int errno, String wayOut) {
    return new GroupUnavailableException(
        "RDMA device %s refused %s (errno %d). %s".formatted(device, call, errno, wayOut));
  }

  private record GuardedDataPath(Verbs.DataPath driver, StampedLock lock)
      implements Verbs.DataPath {
    @Override
    public int postSend(long qp, long firstRequest, long badRequest) {
      long stamp = lock.readLock();
      try {
        return driver.postSend(qp, firstRequest, badRequest);
      } finally {
        lock.unlockRead(stamp);
      }
    }

    @Override
    public int postRecv(long qp, long firstRequest, long badRequest) {
      long stamp = lock.readLock();
      try {
        return driver.postRecv(qp, firstRequest, badRequest);
      } finally {
        lock.unlockRead(stamp);
      }
    }

    @Override
    public int pollCq(long cq, int most, long completions) {
      return driver.pollCq(cq, most, completions);
    }
  }
}
