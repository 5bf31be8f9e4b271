package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Rollback;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.PersistentLoop;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/**
 * A process's place in one roster. It has one control network, one set of heartbeats and one
 * thread, however many communicators share it. Each communicator has a {@link Channel} on it.
 *
 * <p>The node lives as long as its root communicator, the one of all members that it was made for.
 * All its state belongs to its thread; other threads hand it tasks.
 */
public final class Node {
  private static final long ALERT_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  final ControlNetwork network;
  final FailureDetector detector;
  final ChildRendezvous rendezvous = new ChildRendezvous(this);

  private final Roster roster;
  private final RootChannel root;
  private final List<Channel> channels = new ArrayList<>();
  private final Map<Long, Channel> bySession = new HashMap<>();
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final Inbox inbox = new Inbox();
  private final long idleTickNanos;
  private long endingTickNanos;

  /** Takes over the control connections, which must connect all members by some path. */
  public Node(Roster roster, List<Connection> controls, GroupSettings settings) throws IOException {
    this.roster = roster;
    network = new ControlNetwork(roster.size(), settings.timeout());
    controls.forEach(network::add);
    detector = new FailureDetector(roster.names(), roster.rank(), network, settings.timeout());
    idleTickNanos = Math.min(network.beatNanos() / 2, settings.callTimeout().toNanos() / 4);
    root = new RootChannel(this);
    channels.add(root);
    register(root);
  }

  /** From now on the node runs until its root channel is closed. */
  public void start() {
    try (Rollback rollback = new Rollback()) {
      rollback.add(network::close);
      PersistentLoop.thread("nuvec-node-" + roster.rank(), this::step, this::crashed).start();
      rollback.commit(this);
    }
  }

  public Roster roster() {
    return roster;
  }

  public Channel root() {
    return root;
  }

  /** Takes over further control connections. */
  public void addControls(List<Connection> controls) {
    execute(() -> controls.forEach(network::add));
  }

  /**
   * Asks to open a communicator. The channel gets its session once all its ranks have asked for the
   * same id. Communicators that form at the same time need different ids.
   */
  public Channel open(long id, RankMap ranks) {
    RelayedChannel channel = new RelayedChannel(this, id, ranks);

    execute(
        () -> {
          channels.add(channel);
          rendezvous.enter(channel);
        });
    return channel;
  }

  /** Runs the task on the node's thread, unless that has ended. Safe from any thread. */
  void execute(Runnable task) {
    tasks.add(task);
    network.wake();
  }

  boolean hasEnded() {
    return root.isClosed();
  }

  void register(Channel channel) {
    bySession.put(channel.session(), channel);
  }

  void post(int member, Envelope.Kind kind, long subject, byte[] content) {
    Envelope envelope = new Envelope(roster.rank(), member, roster.size(), kind, subject, content);
    if (member == roster.rank()) {
      execute(() -> deliverOwn(envelope));
    } else {
      network.route(envelope.encode(), member, roster.rank());
    }
  }

  /** False once the root channel is closed. */
  private boolean step() {
    runTasks();
    boolean beat = network.beat();
    Failure failure = detector.findFailure();
    if (failure != null) {
      root.fail(failure);
    }
    Channel.Progress urgency = Channel.Progress.DONE;
    for (Channel channel : channels) {
      Channel.Progress progress = channel.step(beat);

      urgency = progress.compareTo(urgency) > 0 ? progress : urgency;
    }
    channels.removeIf(Channel::isClosed);
    bySession.values().removeIf(Channel::isClosed);
    if (hasEnded()) {
      // One may bring connections, which nobody else would close.
      runTasks();
      network.close();
      return false;
    }
    long sleep = Math.min(network.nanosToNextBeat(), detector.patienceNanos());
    network.poll(Math.min(sleep, tickNanos(urgency)), inbox);
    return true;
  }

  private void runTasks() {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
  }

  /** An ending is looked at soon, and less often the longer it takes. */
  private long tickNanos(Channel.Progress urgency) {
    boolean ending = urgency == Channel.Progress.ENDING;
    endingTickNanos = ending ? Math.min(endingTickNanos * 9 / 8 + 100_000, ALERT_TICK_NANOS) : 0;
    if (ending) {
      return endingTickNanos;
    }
    return urgency == Channel.Progress.ALERT
        ? Math.min(ALERT_TICK_NANOS, idleTickNanos)
        : idleTickNanos;
  }

  /** A message may have been lost half way, so nothing that this node knows can be trusted. */
  private void crashed(Throwable cause) {
    root.fail(Failure.crashed(roster.names(), roster.rank(), cause));
  }

  private void deliverOwn(Envelope envelope) {
    try {
      deliver(envelope);
    } catch (ProtocolException e) {
      throw new AssertionError("this node cannot read its own message", e);
    }
  }

  private void deliver(Envelope envelope) throws ProtocolException {
    switch (envelope.kind()) {
      case JOIN -> rendezvous.joined(envelope);
      case OPEN -> rendezvous.opened(envelope);
      default -> {
        Channel channel = bySession.get(envelope.subject());
        if (channel != null) {
          channel.deliver(envelope);
        }
      }
    }
  }

  private final class Inbox implements ControlNetwork.Handler {
    @Override
    public void received(int peer, Decoder message) throws ProtocolException {
      if (!Envelope.isOne(message.message())) {
        root.deliverNotice(peer, message.message());
        return;
      }
      Envelope envelope = Envelope.decode(message, roster.size());
      if (envelope.to() == roster.rank()) {
        deliver(envelope);
      } else if (envelope.hopsLeft() > 0) {
        network.route(envelope.afterHop(message.message()), envelope.to(), peer);
      }
    }

    @Override
    public void broke(int peer, IOException cause) {
      detector.suspect(peer, cause, root.isSubscribed());
    }
  }
}
