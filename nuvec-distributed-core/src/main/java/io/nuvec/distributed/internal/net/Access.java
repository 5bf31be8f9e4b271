package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import java.io.IOException;
import java.net.InetAddress;

/** The rules on who gets into a group that has no key. */
public final class Access {
  static final String HOW_TO_SET_A_KEY =
      "make one with 'openssl rand -hex 32', and give it as NUVEC_DISTRIBUTED_KEY";

  static final String OR_INSECURE =
      "set nuvec.distributed.insecure=true, which admits anyone, if the network is closed otherwise";

  private Access() {}

  /** Whether a rank has only addresses to tell its peers from strangers by. */
  public static boolean goesByAddress(GroupSettings settings) {
    return settings.key() == null && !settings.insecure();
  }

  /**
   * For ranks that have no list of each other's addresses.
   *
   * @param what such as {@code a coordinator}
   * @throws DistributedConfigurationException if anyone could join at one of them
   */
  public static void requireKeyBeyondLoopback(
      GroupSettings settings, String what, HostPort... addresses) {
    for (HostPort address : addresses) {
      if (goesByAddress(settings) && !isLoopback(address)) {
        throw new DistributedConfigurationException(
            ("%s needs a key beyond loopback, or anyone who can reach %s could join the group. Set the same"
                    + " key on every rank: %s. Or, on one machine, give 127.0.0.1 as the coordinator or in"
                    + " ring.advertise. Or %s.")
                .formatted(
                    what,
                    address.port() == 0 ? address.host() : address,
                    HOW_TO_SET_A_KEY,
                    OR_INSECURE));
      }
    }
  }

  private static boolean isLoopback(HostPort address) {
    try {
      return Addresses.resolve(address.host()).stream().allMatch(InetAddress::isLoopbackAddress);
    } catch (IOException e) {
      // Names of loopback always resolve.
      return false;
    }
  }
}
