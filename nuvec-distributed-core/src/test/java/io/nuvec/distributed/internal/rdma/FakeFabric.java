package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.rdma.FakeHost.CompletionQueue;
import io.nuvec.distributed.internal.rdma.FakeHost.Context;
import io.nuvec.distributed.internal.rdma.FakeHost.Domain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Machines joined by Thunderbolt cables, as strict as Apple's technote TN3205 and what users report
 * of the hardware. Where a real device would stall or corrupt, this records a breach and throws.
 * One lock, the fabric's, guards all of its parts.
 */
public final class FakeFabric {
  final Platform platform;

  private final List<String> breaches = new ArrayList<>();
  private final Map<Long, Object> handles = new HashMap<>();
  private int addresses;

  public FakeFabric(Platform platform) {
    this.platform = platform;
  }

  public FakeHost addHost() {
    return new FakeHost(this);
  }

  /** Gives each of two hosts a device, and joins the two. */
  public synchronized void cable(FakeHost one, String device, FakeHost other, String otherDevice) {
    FakeDevice near = one.addDevice(device);
    FakeDevice far = other.addDevice(otherDevice);
    near.farEnd = far;
    far.farEnd = near;
  }

  public synchronized List<String> breaches() {
    return List.copyOf(breaches);
  }

  /** The queue pairs and completion queues that are open. */
  public synchronized List<Object> openHandles() {
    return handles.values().stream()
        .filter(handle -> handle instanceof FakeQueuePair || handle instanceof CompletionQueue)
        .toList();
  }

  /**
   * All that may be left of a device is a context with its protection domain, and a region for each
   * link that it ever had at once. Only a context that has died may be left beside it.
   */
  public synchronized void assertNoBreachOrLeak() {
    assertThat(breaches()).as("breaches of the hardware's rules").isEmpty();
    assertThat(openHandles()).as("handles left open").isEmpty();
    for (Object handle : handles.values()) {
      if (handle instanceof Context context) {
        assertThat(context.dependants).as("protection domains in the %s", context).isOne();
      } else if (handle instanceof Domain domain) {
        assertThat(domain.regions).hasSizeLessThanOrEqualTo(domain.device.mostLinksAtOnce);
      }
    }
  }

  void require(boolean kept, String rule) {
    if (!kept) {
      breaches.add(rule);
      throw new AssertionError("breach: " + rule);
    }
  }

  Gid nextGid() {
    return new Gid((127 << 24) + ++addresses);
  }

  long register(Handle handle) {
    handles.put(handle.struct.address, handle);
    return handle.struct.address;
  }

  <T extends Handle> T find(long address, Class<T> type) {
    Object handle = handles.get(address);
    require(type.isInstance(handle), "only an open " + type.getSimpleName() + " may be used");
    return type.cast(handle);
  }

  <T extends Handle> List<T> all(Class<T> type, FakeDevice device) {
    return handles.values().stream()
        .filter(type::isInstance)
        .map(type::cast)
        .filter(handle -> handle.device == device)
        .toList();
  }

  void release(Handle handle) {
    require(handle.dependants == 0, "what depends on a handle must be released before it");
    handles.remove(handle.struct.address);
    handle.open = false;
    handle.parents.forEach(parent -> parent.dependants--);
  }

  /** Something that the library gives out, with a struct at its address. */
  static class Handle {
    final NativeBlock struct = new NativeBlock(64);
    final FakeDevice device;
    final List<Handle> parents;
    int dependants;
    boolean open = true;

    Handle(FakeDevice device, Handle... parents) {
      this.device = device;
      this.parents = List.of(parents);
      this.parents.forEach(parent -> parent.dependants++);
    }

    @Override
    public String toString() {
      return getClass().getSimpleName() + " of " + device.name;
    }
  }
}
