package io.nuvec.distributed.internal.net;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;

/** Tells whether a connection stays on this machine. */
final class ThisHost {
  /** What a greeting says in place of the id if its sender sees the peer at a foreign address. */
  static final long ELSEWHERE = 0;

  /**
   * The same for all processes that share one loopback interface. Addresses alone cannot tell that:
   * between two sidecars, both ends of a connection see loopback.
   */
  private static final long ID = findId() | 1;

  private ThisHost() {}

  /** What this end says of its host in a greeting. */
  static long idFor(Connection connection) {
    return has(connection.remoteAddress()) ? ID : ELSEWHERE;
  }

  static boolean has(InetAddress address) {
    try {
      return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
    } catch (SocketException unknown) {
      return false;
    }
  }

  private static long findId() {
    try {
      String boot = Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
      return fold(boot + Files.readSymbolicLink(Path.of("/proc/self/ns/net")));
    } catch (IOException notLinux) {
      return idOfInterfaces();
    }
  }

  private static long idOfInterfaces() {
    StringBuilder all = new StringBuilder();
    try {
      for (NetworkInterface device : Collections.list(NetworkInterface.getNetworkInterfaces())) {
        all.append(Arrays.toString(device.getHardwareAddress()));
        all.append(Collections.list(device.getInetAddresses()));
      }
      return fold(all.toString());
    } catch (SocketException unknown) {
      // Every connection then counts as leaving the host, which is the safe side.
      return Primitives.randomLong();
    }
  }

  /** FNV-1a. A digest from the JDK would cost a new JVM more than all the rest. */
  private static long fold(String text) {
    long hash = 0xcbf29ce484222325L;
    for (int i = 0; i < text.length(); i++) {
      hash = (hash ^ text.charAt(i)) * 0x100000001b3L;
    }
    return hash;
  }
}
