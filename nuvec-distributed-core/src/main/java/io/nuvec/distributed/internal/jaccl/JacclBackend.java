package io.nuvec.distributed.internal.jaccl;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.control.Identity;
import io.nuvec.distributed.internal.control.ListenAddresses;
import io.nuvec.distributed.internal.control.Listener;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.membership.Membership;
import io.nuvec.distributed.internal.noise.Primitives;
import io.nuvec.distributed.internal.verbs.Verbs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Forms a group over RDMA cables. Rank 0 coordinates on TCP, and those connections then carry the
 * heartbeats. This class loads without JNA.
 */
public final class JacclBackend {
  private static final Logger log = LoggerFactory.getLogger(JacclBackend.class);
  private static final int DIGEST_BYTES = 6;
  private static final long PAUSE_BETWEEN_ATTEMPTS = TimeUnit.MILLISECONDS.toNanos(5);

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

  /**
   * Blocks until the group of two or more ranks has formed, {@code form-timeout} has passed, or the
   * thread is interrupted. A device that cannot be used fails it at once.
   */
  public static FormedGroup form(
      GroupSettings settings,
      JacclLayout layout,
      long previousGeneration,
      CallStatistics statistics) {
    return form(Verbs.system(), settings, layout, previousGeneration, statistics);
  }

  static FormedGroup form(
      Verbs verbs,
      GroupSettings settings,
      JacclLayout layout,
      long previousGeneration,
      CallStatistics statistics) {
    boolean reliable = usesReliableQueuePairs(verbs, layout);
    Identity self = new Identity(settings, layout, "jaccl", terms(layout, reliable));
    try (FormingWait waiting = new FormingWait(settings, /* side= */ false)) {
      Listener listener = layout.rank() == 0 ? listen(layout, self, waiting) : null;
      try {
        JacclContext context =
            new JacclContext(settings, layout, verbs, reliable, self, listener, waiting, null);
        Formation formation = form(context, previousGeneration, statistics);
        log.info(
            "rank {} of {} joined the JACCL {}, generation {}, on {}",
            layout.rank(),
            layout.size(),
            topology(layout),
            formation.generation(),
            devices(layout));
        return ConnectedGroup.start(formation);
      } catch (RuntimeException | Error e) {
        Sockets.closeQuietly(listener);
        throw e;
      }
    }
  }

  private static Formation form(JacclContext context, long previous, CallStatistics statistics) {
    while (true) {
      try {
        return attempt(context, previous, statistics);
      } catch (IOException e) {
        log.debug("rank {} starts forming over", context.layout().rank(), e);
        context.check(() -> context.droppedOut(e));
        LockSupport.parkNanos(PAUSE_BETWEEN_ATTEMPTS);
      }
    }
  }

  private static Formation attempt(JacclContext context, long previous, CallStatistics statistics)
      throws IOException {
    Ends ends = new Ends(context);
    Listener listener = context.listener();
    Star star = listener == null ? new Spoke(context) : new Hub(context, listener);
    try {
      Plan plan = star.join(previous, ends.endpoints());
      connect(ends, star, plan);
      List<Connection> controls = List.copyOf(star.connections());
      return formation(
          context,
          plan,
          new Membership(ends.wiring(plan), controls, context.settings(), statistics));
    } catch (IOException | RuntimeException | Error e) {
      // The others hear first, so that none takes the end of a queue pair for a broken cable.
      star.close();
      ends.close();
      throw e;
    }
  }

  private static void connect(Ends ends, Star star, Plan plan) throws IOException {
    try {
      ends.connect(plan);
      star.meet(Step.CONNECTED);
      ends.prove(star);
      star.meet(Step.PROVEN);
    } catch (Abandoned e) {
      star.abandon(e.why());
      throw new GroupUnavailableException(e.why());
    }
  }

  private static Formation formation(JacclContext context, Plan plan, Membership membership) {
    Map<String, String> details = new LinkedHashMap<>();
    details.put("backend", "jaccl");
    details.put("devices", devices(context.layout()));
    details.put("queue-pair", queuePairKind(context.reliable()));
    if (context.parent() != null) {
      return new Formation(membership, plan.generation(), details, null, () -> {});
    }
    JacclContext.Parent parent = new JacclContext.Parent(plan.session(), membership);
    return new Formation(
        membership,
        plan.generation(),
        details,
        () -> formSide(context, parent, plan.generation()),
        () -> Sockets.closeQuietly(context.listener()));
  }

  /** It takes a second queue pair and protection domain on each device. */
  private static Formation formSide(
      JacclContext main, JacclContext.Parent parent, long generation) {
    try (FormingWait waiting = new FormingWait(main.settings(), /* side= */ true)) {
      return form(main.forSide(waiting, parent), generation - 1, new CallStatistics());
    }
  }

  private static Listener listen(JacclLayout layout, Identity self, FormingWait waiting) {
    Listener listener =
        Listener.open(
            List.of(ListenAddresses.ofCoordinator(layout.coordinator())),
            self,
            waiting,
            bytes -> warnOfMlx(bytes, layout));
    listener.expireStrangers();
    return listener;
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

  private static Map<String, String> terms(JacclLayout layout, boolean reliable) {
    byte[] digest = Primitives.sha256(layout.devices().toString().getBytes(UTF_8));
    Map<String, String> terms = new LinkedHashMap<>();
    terms.put("the topology (nuvec.distributed.jaccl.prefer-ring)", topology(layout));
    terms.put("the digest of the device file", HexFormat.of().formatHex(digest, 0, DIGEST_BYTES));
    terms.put("nuvec.distributed.jaccl.queue-pair", queuePairKind(reliable));
    return terms;
  }

  private static String topology(JacclLayout layout) {
    return layout.mesh() ? "mesh" : "ring";
  }

  private static String queuePairKind(boolean reliable) {
    return reliable ? "rc" : "uc";
  }

  private static String devices(JacclLayout layout) {
    return Cable.of(layout, layout.rank()).stream()
        .map(cable -> cable.device(layout) + " to rank " + cable.peer())
        .collect(Collectors.joining(", "));
  }
}
