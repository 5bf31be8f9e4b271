package io.nuvec.distributed.internal.rdma;

import java.util.concurrent.atomic.AtomicReference;

/** One Thunderbolt port of a {@link FakeHost}, and the faults that a test can give it. */
public final class FakeDevice {
  static final int GID_ENTRIES = 4;

  final String name;
  final Gid gid;
  final AtomicReference<Fault> nextFault = new AtomicReference<>();
  FakeDevice farEnd;
  volatile int gidIndex = 1;
  volatile int roceV2Index = -1;
  volatile boolean portUp = true;
  volatile boolean hasDomains = true;
  volatile int mostDepth = 4095;

  // Under the fabric's lock.
  int destroying;
  int mostLinksAtOnce;

  FakeDevice(String name, Gid gid) {
    this.name = name;
    this.gid = gid;
  }

  public void moveGidTo(int index) {
    gidIndex = index;
  }

  /** As NVIDIA's cards do, after the entry of RoCE v1. */
  public void listAddressAgainAsRoceV2(int index) {
    roceV2Index = index;
  }

  public void removeAddress() {
    gidIndex = -1;
  }

  public void takePortDown() {
    portUp = false;
  }

  public void bringPortUp() {
    portUp = true;
  }

  public void refuseProtectionDomains() {
    hasDomains = false;
  }

  public void grantDepth(int frames) {
    mostDepth = frames;
  }

  /** Leaves the port active, with a cable that leads to no rank. */
  public void plugInElsewhere() {
    farEnd = null;
  }

  /** Strikes the next message of its kind that leaves this device. */
  public void inject(Fault fault) {
    nextFault.set(fault);
  }

  public boolean faultHasStruck() {
    return nextFault.get() == null;
  }

  /** What can happen to a message. All but the last strike one with data. */
  public enum Fault {
    LOSE,
    REPEAT,
    OVERTAKE,
    DAMAGE,
    SEND_ERROR,
    RECEIVE_ERROR,
    LOSE_CREDITS
  }
}
