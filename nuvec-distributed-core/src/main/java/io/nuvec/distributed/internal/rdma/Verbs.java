package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.DistributedConfigurationException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The verbs that we use, as C has them: a {@code long} is a pointer, null or a result other than
 * zero is a failure, and structs are laid out as {@link Abi} says. It holds no policy, so a fake
 * sees exactly what a device would. The verbs that free a protection domain or a registration are
 * missing on purpose: see {@link DeviceContext}.
 */
public interface Verbs {
  /**
   * The system's verbs library.
   *
   * @throws DistributedConfigurationException if it or JNA does not load
   */
  static Verbs system() {
    try {
      return NativeVerbs.load();
    } catch (LinkageError e) {
      // After the first attempt, only the text of the cause is left.
      if (String.valueOf(e.getCause()).contains(IllegalCallerException.class.getName())) {
        throw new DistributedConfigurationException(
            "the JACCL backend needs native access, which this JVM denies. Start java with"
                + " --enable-native-access=ALL-UNNAMED, or with com.sun.jna for that if JNA is on the"
                + " module path.",
            e);
      }
      throw new DistributedConfigurationException(
          "the JACCL backend needs JNA, which did not load ("
              + e
              + "). It needs net.java.dev.jna:jna on the class path, and a folder to unpack its"
              + " library into (-Djna.tmpdir=FOLDER).",
          e);
    }
  }

  Platform platform();

  /** The {@code errno} that this thread's last call left. */
  int errno();

  /** What the process keeps open of this library. Always the same instance. */
  OpenDevices openDevices();

  /** The names in {@code ibv_get_device_list}, or null if it fails. */
  @Nullable List<String> getDeviceList();

  /**
   * Empty if there are none, as on a system with no support for RDMA.
   *
   * @throws DistributedConfigurationException if there may be some, but they cannot be listed
   */
  default List<String> deviceNames() {
    return DeviceNames.list(this);
  }

  long openDevice(String name);

  int closeDevice(long context);

  int queryPort(long context, int port, long attributes);

  int queryGid(long context, int port, int index, long gid);

  /** {@code ibv_query_gid_ex}, which also fails where the library lacks it. */
  int queryGidEntry(long context, int port, int index, long entry);

  long allocPd(long context);

  long regMr(long pd, long address, long length, int access);

  long createCq(long context, int entries);

  int destroyCq(long cq);

  long createQp(long pd, long initAttributes);

  int queryQp(long qp, long attributes, int mask, long initAttributes);

  int modifyQp(long qp, long attributes, int mask);

  int destroyQp(long qp);

  /** The calls made for every message, for one thread at a time. */
  DataPath dataPath(long context);

  /** Posting and polling. None of these allocates. */
  interface DataPath {
    int postSend(long qp, long firstRequest, long badRequest);

    int postRecv(long qp, long firstRequest, long badRequest);

    /** The number of completions written, or a negative number. */
    int pollCq(long cq, int most, long completions);
  }
}
