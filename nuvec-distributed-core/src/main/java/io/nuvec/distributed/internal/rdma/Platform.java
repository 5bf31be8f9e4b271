package io.nuvec.distributed.internal.rdma;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What differs between the systems that have verbs. */
public enum Platform {
  /** Up to macOS 26.2, where a message is one frame. */
  EARLY_MACOS,
  MACOS,
  LINUX;

  private static final Pattern VERSION = Pattern.compile("(\\d{1,4})(?:\\.(\\d{1,4}))?");

  public static Platform current() {
    return of(System.getProperty("os.name", ""), System.getProperty("os.version", ""));
  }

  /** Elsewhere RDMA runs on a switched network, which any machine may be on. */
  public boolean hasOnlyThunderbolt() {
    return this != LINUX;
  }

  static Platform of(String osName, String osVersion) {
    if (!osName.startsWith("Mac")) {
      return LINUX;
    }
    Matcher version = VERSION.matcher(osVersion);
    if (!version.lookingAt()) {
      return EARLY_MACOS;
    }
    int major = Integer.parseInt(version.group(1));
    int minor = version.group(2) == null ? 0 : Integer.parseInt(version.group(2));
    return major > 26 || (major == 26 && minor >= 3) ? MACOS : EARLY_MACOS;
  }

  /** Apple's devices have only unreliable queue pairs. */
  public boolean hasReliableQueuePairs() {
    return this == LINUX;
  }

  int mostFramesPerMessage() {
    return this == EARLY_MACOS ? 1 : SlotLayout.MOST_FRAMES;
  }

  String library() {
    return this == LINUX ? "libibverbs.so.1" : "librdma.dylib";
  }

  String howToGetLibrary() {
    return this == LINUX
        ? "Install rdma-core (on Debian, libibverbs1 and ibverbs-providers)"
        : "Use macOS 26.2 or later";
  }

  String howToGetDevices() {
    return this == LINUX
        ? "Load the card's RDMA driver and check 'rdma link'"
        : "On a Mac with Thunderbolt 5, run 'rdma_ctl enable' in Recovery and restart";
  }

  /** The error number for "not implemented". */
  int enosys() {
    return this == LINUX ? 38 : 78;
  }

  String howToEnableRdma() {
    return this == LINUX
        ? "Run 'modprobe ib_uverbs' and load the card's driver"
        : howToGetDevices();
  }

  String howToGetPermission() {
    return this == LINUX
        ? "Give this user or container access to /dev/infiniband and /sys/class/infiniband_verbs"
        : "Run it outside any sandbox";
  }

  String howToAddAddress(String device) {
    return this == LINUX
        ? "ip address add ADDRESS/30 dev INTERFACE"
        : "sudo ifconfig " + device.replaceFirst("^rdma_", "") + " inet ADDRESS/30";
  }
}
