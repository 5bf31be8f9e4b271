package io.nuvec.distributed.internal.rdma;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import io.nuvec.distributed.DistributedConfigurationException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The system's verbs library, through JNA. Reach it only by {@link Verbs#system}. */
final class NativeVerbs implements Verbs {
  /** Held for good, since JNA unloads a library that is no longer reachable. */
  private static @Nullable NativeVerbs loaded;

  private final Platform platform;
  private final NativeLibrary library;
  private final OpenDevices openDevices = new OpenDevices();

  /** Throws a {@link LinkageError} if JNA itself is missing or broken. */
  static synchronized Verbs load() {
    if (loaded == null) {
      Platform platform = Platform.current();
      loaded = new NativeVerbs(platform, platform.library());
    }
    return loaded;
  }

  NativeVerbs(Platform platform, String libraryName) {
    if (Native.POINTER_SIZE != Long.BYTES) {
      throw new DistributedConfigurationException(
          "the JACCL backend needs a 64-bit JVM. Use one, or use the ring backend.");
    }
    this.platform = platform;
    try {
      library = NativeLibrary.getInstance(libraryName);
      library.getFunction("ibv_get_device_list");
    } catch (UnsatisfiedLinkError e) {
      throw new DistributedConfigurationException(
          "the JACCL backend needs the verbs library %s, which did not load. %s, or use the ring backend."
              .formatted(libraryName, platform.howToGetLibrary()),
          e);
    }
  }

  @Override
  public Platform platform() {
    return platform;
  }

  @Override
  public int errno() {
    return Native.getLastError();
  }

  @Override
  public OpenDevices openDevices() {
    return openDevices;
  }

  @Override
  public @Nullable List<String> getDeviceList() {
    return withDevices(devices -> List.copyOf(devices.keySet())).orElse(null);
  }

  @Override
  public long openDevice(String name) {
    return withDevices(
            devices ->
                devices.containsKey(name) ? pointer("ibv_open_device", devices.get(name)) : 0L)
        .orElse(0L);
  }

  @Override
  public int closeDevice(long context) {
    return status("ibv_close_device", context);
  }

  @Override
  public int queryPort(long context, int port, long attributes) {
    return status("ibv_query_port", context, port, attributes);
  }

  @Override
  public int queryGid(long context, int port, int index, long gid) {
    return status("ibv_query_gid", context, port, index, gid);
  }

  @Override
  public int queryGidEntry(long context, int port, int index, long entry) {
    try {
      // The header's ibv_query_gid_ex is an inline call of this.
      return status("_ibv_query_gid_ex", context, port, index, entry, 0, (long) Abi.GID_ENTRY_SIZE);
    } catch (UnsatisfiedLinkError olderLibrary) {
      return platform.enosys();
    }
  }

  @Override
  public long allocPd(long context) {
    return pointer("ibv_alloc_pd", context);
  }

  @Override
  public long regMr(long pd, long address, long length, int access) {
    return pointer("ibv_reg_mr", pd, address, length, access);
  }

  @Override
  public long createCq(long context, int entries) {
    return pointer("ibv_create_cq", context, entries, 0L, 0L, 0);
  }

  @Override
  public int destroyCq(long cq) {
    return status("ibv_destroy_cq", cq);
  }

  @Override
  public long createQp(long pd, long initAttributes) {
    return pointer("ibv_create_qp", pd, initAttributes);
  }

  @Override
  public int queryQp(long qp, long attributes, int mask, long initAttributes) {
    return status("ibv_query_qp", qp, attributes, mask, initAttributes);
  }

  @Override
  public int modifyQp(long qp, long attributes, int mask) {
    return status("ibv_modify_qp", qp, attributes, mask);
  }

  @Override
  public int destroyQp(long qp) {
    return status("ibv_destroy_qp", qp);
  }

  @Override
  public DataPath dataPath(long context) {
    // These three are inline in the header, so the library has no symbols for them.
    Pointer table = new Pointer(context);
    return new DriverCalls(
        new PointerCall(table.getLong(Abi.CONTEXT_POST_SEND)),
        new PointerCall(table.getLong(Abi.CONTEXT_POST_RECV)),
        new PointerCall(table.getLong(Abi.CONTEXT_POLL_CQ)));
  }

  /** A device's pointer is valid only until its list is freed. Empty if there is no list. */
  private <T> Optional<T> withDevices(Function<Map<String, Long>, T> action) {
    long list = pointer("ibv_get_device_list", 0L);
    if (list == 0) {
      return Optional.empty();
    }
    try {
      Map<String, Long> devices = new LinkedHashMap<>();
      for (Pointer device : new Pointer(list).getPointerArray(0)) {
        long address = Pointer.nativeValue(device);
        devices.put(new Pointer(pointer("ibv_get_device_name", address)).getString(0), address);
      }
      return Optional.of(action.apply(devices));
    } finally {
      int errno = Native.getLastError();
      library.getFunction("ibv_free_device_list").invokeVoid(new Object[] {list});
      Native.setLastError(errno);
    }
  }

  private long pointer(String function, Object... arguments) {
    return library.getFunction(function).invokeLong(arguments);
  }

  private int status(String function, Object... arguments) {
    return library.getFunction(function).invokeInt(arguments);
  }

  private record DriverCalls(PointerCall send, PointerCall receive, PointerCall poll)
      implements DataPath {
    @Override
    public int postSend(long qp, long firstRequest, long badRequest) {
      return send.call(qp, firstRequest, badRequest);
    }

    @Override
    public int postRecv(long qp, long firstRequest, long badRequest) {
      return receive.call(qp, firstRequest, badRequest);
    }

    @Override
    public int pollCq(long cq, int most, long completions) {
      return poll.call(cq, most, completions);
    }
  }
}
