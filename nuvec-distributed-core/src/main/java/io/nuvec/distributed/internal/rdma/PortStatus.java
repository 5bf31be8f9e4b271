package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.GroupUnavailableException;
import java.lang.ref.Reference;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A device's port as it was at one moment. The GID comes and goes with the interface's address and
 * can move in its table, so nothing here may be kept from one forming to the next.
 *
 * @param gid the IPv4-mapped GID to use, if there is one
 * @param gidIndex where that was found
 */
public record PortStatus(State state, int lid, @Nullable Gid gid, int gidIndex) {
  /** Each Thunderbolt device has one port. */
  static final int NUMBER = 1;

  static final PortStatus UNKNOWN = new PortStatus(State.UNKNOWN, 0, null, 0);

  /** Looks at a device without keeping it open. */
  public static PortStatus of(Verbs verbs, String device) {
    long context = verbs.openDevice(device);
    if (context == 0) {
      return UNKNOWN;
    }
    try {
      return Objects.requireNonNullElse(query(verbs, context, OptionalInt.empty()), UNKNOWN);
    } finally {
      verbs.closeDevice(context);
    }
  }

  /**
   * Null if the context does not answer. Unless an index is chosen, the GID is the first of RoCE
   * v2, or else the first of any kind: some cards list each address as v1 and again as v2.
   */
  static @Nullable PortStatus query(Verbs verbs, long context, OptionalInt chosenIndex) {
    NativeBlock scratch = new NativeBlock(Abi.STRUCT_ROOM);
    try {
      if (verbs.queryPort(context, NUMBER, scratch.address) != 0) {
        return null;
      }
      State state = State.of(scratch.bytes.getInt(Abi.PORT_ATTR_STATE));
      int lid = Short.toUnsignedInt(scratch.bytes.getShort(Abi.PORT_ATTR_LID));
      // A queue pair names its GID by one byte.
      int entries = Math.min(scratch.bytes.getInt(Abi.PORT_ATTR_GID_TBL_LEN), 256);
      PortStatus best = new PortStatus(state, lid, null, 0);
      for (int index = 0; index < entries; index++) {
        Optional<Gid> gid =
            chosenIndex.orElse(index) == index
                    && verbs.queryGid(context, NUMBER, index, scratch.address) == 0
                ? Gid.read(scratch.bytes)
                : Optional.empty();
        if (gid.isPresent() && isRoceV2(verbs, context, index, scratch)) {
          return new PortStatus(state, lid, gid.get(), index);
        }
        if (gid.isPresent() && best.gid == null) {
          best = new PortStatus(state, lid, gid.get(), index);
        }
      }
      return best;
    } finally {
      Reference.reachabilityFence(scratch);
    }
  }

  /** Returns the GID, or throws why this port cannot carry a link. */
  Gid requireUsable(String device, Platform platform, OptionalInt chosenIndex) {
    if (state != State.ACTIVE) {
      throw new GroupUnavailableException(
          "the port of RDMA device %s is %s, not active. Check its cable, and that the machine at the other end is on."
              .formatted(device, state.name().toLowerCase(Locale.ROOT)));
    }
    if (gid != null) {
      return gid;
    }
    throw new DistributedConfigurationException(
        chosenIndex.isPresent()
            ? "nuvec.distributed.jaccl.gid-index is %d, but RDMA device %s has no IPv4 GID at that index. Correct the setting, or remove it to have one found."
                .formatted(chosenIndex.getAsInt(), device)
            : "RDMA device %s has no IPv4 GID. Give its network interface an IPv4 address: %s"
                .formatted(device, platform.howToAddAddress(device)));
  }

  private static boolean isRoceV2(Verbs verbs, long context, int index, NativeBlock scratch) {
    return verbs.platform() == Platform.LINUX
        && verbs.queryGidEntry(context, NUMBER, index, scratch.address) == 0
        && scratch.bytes.getInt(Abi.GID_ENTRY_TYPE) == Abi.IBV_GID_TYPE_ROCE_V2;
  }

  /** The states of {@code ibv_port_state} that matter to a user. */
  public enum State {
    ACTIVE,
    INITIALIZING,
    DOWN,
    UNKNOWN;

    static State of(int state) {
      return switch (state) {
        case Abi.IBV_PORT_ACTIVE -> ACTIVE;
        case Abi.IBV_PORT_INIT, Abi.IBV_PORT_ARMED -> INITIALIZING;
        case Abi.IBV_PORT_DOWN -> DOWN;
        default -> UNKNOWN;
      };
    }
  }
}
