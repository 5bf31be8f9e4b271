package io.nuvec.distributed.internal.verbs;

import java.lang.ref.Reference;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A device's port as it was at one moment. The GID comes and goes with the interface's address and
 * can move in its table, so nothing here may be kept from one forming to the next.
 *
 * @param gid the first IPv4-mapped GID, if there is one
 * @param gidIndex where that was found
 */
public record Port(State state, int lid, @Nullable Gid gid, int gidIndex) {
  /** Each Thunderbolt device has one port. */
  static final int NUMBER = 1;

  private static final Port UNKNOWN = new Port(State.UNKNOWN, 0, null, 0);

  /** Later versions of the struct are longer, and the library fills what it knows. */
  private static final int ATTRIBUTE_BYTES = 8 * Abi.PORT_ATTR_SIZE;

  /** Looks at a device without keeping it open. */
  public static Port of(Verbs verbs, String device) {
    long context = verbs.openDevice(device);
    if (context == 0) {
      return UNKNOWN;
    }
    try {
      return scan(verbs, context);
    } finally {
      verbs.closeDevice(context);
    }
  }

  static Port scan(Verbs verbs, long context) {
    NativeBlock scratch = new NativeBlock(ATTRIBUTE_BYTES);
    try {
      if (verbs.queryPort(context, NUMBER, scratch.address) != 0) {
        return UNKNOWN;
      }
      State state = State.of(scratch.bytes.getInt(Abi.PORT_ATTR_STATE));
      int lid = Short.toUnsignedInt(scratch.bytes.getShort(Abi.PORT_ATTR_LID));
      // A queue pair names its GID by one byte.
      int entries = Math.min(scratch.bytes.getInt(Abi.PORT_ATTR_GID_TBL_LEN), 256);
      for (int index = 0; index < entries; index++) {
        if (verbs.queryGid(context, NUMBER, index, scratch.address) == 0) {
          Optional<Gid> gid = Gid.read(scratch.bytes);
          if (gid.isPresent()) {
            return new Port(state, lid, gid.get(), index);
          }
        }
      }
      return new Port(state, lid, null, 0);
    } finally {
      Reference.reachabilityFence(scratch);
    }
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
