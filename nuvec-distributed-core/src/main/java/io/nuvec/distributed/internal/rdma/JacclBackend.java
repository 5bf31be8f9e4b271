package io.nuvec.distributed.internal.rdma;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Access;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.ListenAddresses;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.rendezvous.Forming;
import io.nuvec.distributed.internal.rendezvous.Rendezvous;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Forms a group over RDMA cables. Rank 0 coordinates on TCP, and those connections then carry the
 * heartbeats. This class loads without JNA.
 */
public final class JacclBackend {
  private static final Logger log = LoggerFactory.getLogger(JacclBackend.class);
  private static final int DIGEST_BYTES = 6;

  private JacclBackend() {}

  /** Whether the verbs library loads and lists a device. Never throws. */
  public static boolean isAvailable() {
    try {
      return !Verbs.system().deviceNames().isEmpty();
    } catch (RuntimeException | LinkageError e) {
      log.debug("JACCL is not available", e);
      return false;
    }
  }

  /** A device that cannot be used fails it at once. */
  public static Rendezvous open(GroupSettings settings, JacclLayout layout, FormingWait waiting) {
    return open(Verbs.system(), settings, layout, waiting);
  }

  /** See {@link Forming#group}. */
  static Communicator form(
      Verbs verbs,
      GroupSettings settings,
      JacclLayout layout,
      long previousGeneration,
      CallStatistics statistics) {
    return Forming.group(
        settings,
        waiting -> open(verbs, settings, layout, waiting),
        previousGeneration,
        statistics);
  }

  private static Rendezvous open(
      Verbs verbs, GroupSettings settings, JacclLayout layout, FormingWait waiting) {
    requireKey(settings, layout, verbs.platform());
    CableTransport transport =
        new CableTransport(settings, layout, verbs, usesReliableQueuePairs(verbs, layout));
    Identity self = new Identity(settings, layout, "jaccl", terms(transport));
    return new StarRendezvous(
        transport, self, layout.rank() == 0 ? listen(layout, self, waiting) : null);
  }

  /** On Thunderbolt only a machine at the end of a cable can join, so the cables serve as a key. */
  public static void requireKey(GroupSettings settings, JacclLayout layout, Platform platform) {
    if (!platform.hasOnlyThunderbolt()) {
      Access.requireKeyBeyondLoopback(
          settings,
          "JACCL on a switched network",
          ListenAddresses.ofCoordinator(layout.coordinator()));
    }
  }

  private static Acceptor listen(JacclLayout layout, Identity self, FormingWait waiting) {
    Acceptor acceptor =
        Acceptor.open(
            List.of(ListenAddresses.ofCoordinator(layout.coordinator())),
            self,
            waiting,
            bytes -> warnOfMlx(bytes, layout));
    acceptor.keepUngreeted(false);
    return acceptor;
  }

  /** MLX opens with its rank, as a little-endian int. */
  private static void warnOfMlx(byte[] opening, JacclLayout layout) {
    if (opening.length < Integer.BYTES) {
      return;
    }
    int rank = ByteBuffer.wrap(opening).order(ByteOrder.LITTLE_ENDIAN).getInt();
    if (rank > 0 && rank < layout.size()) {
      log.warn(
          "What looks like an MLX process dialled the coordinator at {} as rank {}. MLX cannot share"
              + " a JACCL group, as it changes that wire between releases. To have MLX ranks in the"
              + " group, use the ring backend on every rank.",
          layout.coordinator(),
          rank);
    }
  }

  private static boolean usesReliableQueuePairs(Verbs verbs, JacclLayout layout) {
    boolean possible = verbs.platform().hasReliableQueuePairs();
    if (layout.queuePair() == QueuePairChoice.RC && !possible) {
      throw new DistributedConfigurationException(
          "nuvec.distributed.jaccl.queue-pair is rc, but RDMA over Thunderbolt has only uc."
              + " Remove the setting.");
    }
    return possible && layout.queuePair() != QueuePairChoice.UC;
  }

  private static Map<String, String> terms(CableTransport transport) {
    JacclLayout layout = transport.layout();
    byte[] digest = Primitives.sha256(layout.devices().toString().getBytes(UTF_8));
    Map<String, String> terms = new LinkedHashMap<>();
    terms.put(
        "the topology (nuvec.distributed.jaccl.prefer-ring)", layout.mesh() ? "mesh" : "ring");
    terms.put("the digest of the device file", HexFormat.of().formatHex(digest, 0, DIGEST_BYTES));
    terms.put("nuvec.distributed.jaccl.queue-pair", transport.queuePairKind());
    return terms;
  }
}
