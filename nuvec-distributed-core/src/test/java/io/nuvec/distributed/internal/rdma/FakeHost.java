package io.nuvec.distributed.internal.rdma;

import com.sun.jna.Pointer;
import io.nuvec.distributed.internal.rdma.FakeFabric.Handle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

/** The verbs library of one machine on a {@link FakeFabric}, with the scarcest reported limits. */
public final class FakeHost implements Verbs {
  static final int EINVAL = 22;
  static final int THUNDERBOLT_ACCESS = 7;

  private static final int ENOMEM = 12;
  private static final int PAGE_BYTES = 16 * 1024;
  private static final int MOST_REGIONS = 100;
  private static final int MOST_QUEUE_PAIRS = 3;

  private final FakeFabric fabric;
  private final Map<String, FakeDevice> devices = new LinkedHashMap<>();
  private final OpenDevices openDevices = new OpenDevices();
  private volatile int listingErrno;
  private int steps;
  private int failingStep = -1;
  private int keys;

  FakeHost(FakeFabric fabric) {
    this.fabric = fabric;
  }

  public FakeDevice device(String name) {
    return devices.get(name);
  }

  /** The calls so far that a device could have refused. */
  public int steps() {
    synchronized (fabric) {
      return steps;
    }
  }

  /** Refuses one such call: the next if {@code skipped} is 0. */
  public void failAfter(int skipped) {
    synchronized (fabric) {
      failingStep = steps + skipped;
    }
  }

  /** Has {@code ibv_get_device_list} return null. */
  public void refuseListing(int errno) {
    listingErrno = errno;
  }

  /** As when the driver restarts: the contexts that are open stop answering. */
  public void killContexts(String device) {
    synchronized (fabric) {
      fabric.all(Context.class, device(device)).forEach(context -> context.dead = true);
    }
  }

  FakeDevice addDevice(String name) {
    return devices.computeIfAbsent(name, unused -> new FakeDevice(name, fabric.nextGid()));
  }

  @Override
  public Platform platform() {
    return fabric.platform;
  }

  @Override
  public int errno() {
    return listingErrno == 0 ? ENOMEM : listingErrno;
  }

  @Override
  public OpenDevices openDevices() {
    return openDevices;
  }

  @Override
  public List<String> getDeviceList() {
    return listingErrno == 0 ? List.copyOf(devices.keySet()) : null;
  }

  @Override
  public long openDevice(String name) {
    return create(() -> devices.containsKey(name) ? fabric.register(new Context(device(name))) : 0);
  }

  @Override
  public int closeDevice(long context) {
    return release(context, Context.class);
  }

  @Override
  public int queryPort(long context, int port, long attributes) {
    return attempt(
        () -> {
          Context owner = fabric.find(context, Context.class);
          FakeDevice device = owner.device;
          fabric.require(port == 1, "the port is 1");
          if (owner.dead) {
            return EINVAL;
          }
          struct(attributes, Abi.PORT_ATTR_SIZE)
              .putInt(Abi.PORT_ATTR_STATE, device.portUp ? Abi.IBV_PORT_ACTIVE : Abi.IBV_PORT_DOWN)
              .putInt(Abi.PORT_ATTR_GID_TBL_LEN, FakeDevice.GID_ENTRIES);
          return 0;
        });
  }

  @Override
  public int queryGid(long context, int port, int index, long gid) {
    synchronized (fabric) {
      FakeDevice device = fabric.find(context, Context.class).device;
      fabric.require(port == 1 && index < FakeDevice.GID_ENTRIES, "a GID lies in port 1's table");
      ByteBuffer bytes = struct(gid, Abi.GID_SIZE).order(ByteOrder.BIG_ENDIAN);
      if (index == device.gidIndex || index == device.roceV2Index) {
        bytes.putLong(0).putInt(0xffff).putInt(device.gid.ipv4());
      } else {
        // Link-local, with a tail that looks like a mapped address.
        bytes.putLong(0xfe80L << 48).putInt(0xffff).putInt(index + 1);
      }
      return 0;
    }
  }

  @Override
  public int queryGidEntry(long context, int port, int index, long entry) {
    synchronized (fabric) {
      fabric.require(platform() == Platform.LINUX, "only Linux tells the type of a GID");
      boolean second = index == fabric.find(context, Context.class).device.roceV2Index;
      struct(entry, Abi.GID_ENTRY_SIZE)
          .putInt(Abi.GID_ENTRY_TYPE, second ? Abi.IBV_GID_TYPE_ROCE_V2 : 1);
      return 0;
    }
  }

  @Override
  public long allocPd(long context) {
    return create(
        () -> {
          Context owner = fabric.find(context, Context.class);
          FakeDevice device = owner.device;
          fabric.require(
              fabric.all(Domain.class, device).stream().allMatch(other -> other.context.dead),
              "a process keeps one protection domain of a device");
          return device.portUp && device.hasDomains ? fabric.register(new Domain(owner)) : 0;
        });
  }

  @Override
  public long regMr(long pd, long address, long length, int access) {
    return create(
        () -> {
          Domain domain = fabric.find(pd, Domain.class);
          fabric.require(
              address % PAGE_BYTES == 0 && length % PAGE_BYTES == 0, "memory is page-aligned");
          fabric.require(
              address >>> 32 == (address + length - 1) >>> 32,
              "a region crosses no multiple of 4 GiB");
          fabric.require(
              fabric.all(Region.class, domain.device).size() < MOST_REGIONS,
              "a device has 100 memory regions");
          fabric.require(
              access == THUNDERBOLT_ACCESS || platform() == Platform.LINUX,
              "memory allows local write, remote read and remote write");
          return fabric.register(new Region(domain, address, (int) length, ++keys));
        });
  }

  @Override
  public long createCq(long context, int entries) {
    synchronized (fabric) {
      Context owner = fabric.find(context, Context.class);
      fabric.require(!owner.dead, "a dead context is abandoned");
      int links = fabric.all(CompletionQueue.class, owner.device).size() + 1;
      owner.device.mostLinksAtOnce = Math.max(owner.device.mostLinksAtOnce, links);
    }
    return create(
        () -> fabric.register(new CompletionQueue(fabric.find(context, Context.class), entries)));
  }

  @Override
  public int destroyCq(long cq) {
    return release(cq, CompletionQueue.class);
  }

  @Override
  public long createQp(long pd, long initAttributes) {
    return create(
        () -> {
          Domain domain = fabric.find(pd, Domain.class);
          ByteBuffer wanted = struct(initAttributes, Abi.INIT_ATTR_SIZE);
          long cq = wanted.getLong(Abi.INIT_ATTR_SEND_CQ);
          fabric.require(cq == wanted.getLong(Abi.INIT_ATTR_RECV_CQ), "the fake has one queue");
          fabric.require(
              fabric.all(FakeQueuePair.class, domain.device).size() < MOST_QUEUE_PAIRS,
              "some devices have only 3 queue pairs");
          return fabric.register(
              new FakeQueuePair(fabric, domain, fabric.find(cq, CompletionQueue.class), wanted));
        });
  }

  @Override
  public int queryQp(long qp, long attributes, int mask, long initAttributes) {
    return attempt(
        () -> {
          int depth = fabric.find(qp, FakeQueuePair.class).depth;
          fabric.require((mask & Abi.IBV_QP_CAP) != 0, "the granted depth is asked for");
          struct(attributes, Abi.ATTR_SIZE)
              .putInt(Abi.ATTR_CAP + Abi.CAP_MAX_SEND_WR, depth)
              .putInt(Abi.ATTR_CAP + Abi.CAP_MAX_RECV_WR, depth);
          return 0;
        });
  }

  @Override
  public int modifyQp(long qp, long attributes, int mask) {
    return attempt(
        () -> fabric.find(qp, FakeQueuePair.class).modify(struct(attributes, Abi.ATTR_SIZE), mask));
  }

  @Override
  public int destroyQp(long qp) {
    FakeDevice device;
    synchronized (fabric) {
      device = fabric.find(qp, FakeQueuePair.class).device;
      device.destroying++;
    }
    // It takes a while, during which another thread's post would be a breach.
    LockSupport.parkNanos(100_000);
    synchronized (fabric) {
      device.destroying--;
      return release(qp, FakeQueuePair.class);
    }
  }

  @Override
  public DataPath dataPath(long context) {
    synchronized (fabric) {
      return new FakeDataPath(fabric, fabric.find(context, Context.class));
    }
  }

  static ByteBuffer struct(long address, int bytes) {
    return new Pointer(address).getByteBuffer(0, bytes).order(ByteOrder.nativeOrder());
  }

  private long create(LongSupplier call) {
    synchronized (fabric) {
      return steps++ == failingStep ? 0 : call.getAsLong();
    }
  }

  private int attempt(IntSupplier call) {
    synchronized (fabric) {
      // A node looks at the port with each heartbeat, which is no step of forming.
      boolean forming = !Thread.currentThread().getName().startsWith("nuvec-node-");
      return forming && steps++ == failingStep ? ENOMEM : call.getAsInt();
    }
  }

  private int release(long address, Class<? extends Handle> type) {
    synchronized (fabric) {
      fabric.release(fabric.find(address, type));
      return 0;
    }
  }

  static final class Context extends Handle {
    boolean dead;

    Context(FakeDevice device) {
      super(device);
    }
  }

  static final class Domain extends Handle {
    final List<Region> regions = new ArrayList<>();
    final Context context;

    Domain(Context context) {
      super(context.device, context);
      this.context = context;
    }
  }

  static final class Region extends Handle {
    final Domain domain;
    final long address;
    final ByteBuffer bytes;
    final int key;
    FakeQueuePair user;

    Region(Domain domain, long address, int length, int key) {
      super(domain.device, domain);
      this.domain = domain;
      this.address = address;
      this.bytes = struct(address, length);
      this.key = key;
      struct.bytes.putInt(Abi.MR_LKEY, key);
      domain.regions.add(this);
    }
  }

  static final class CompletionQueue extends Handle {
    final FakeWork entries;
    FakeQueuePair queuePair;

    CompletionQueue(Context context, int capacity) {
      super(context.device, context);
      entries = new FakeWork(capacity);
    }
  }
}
