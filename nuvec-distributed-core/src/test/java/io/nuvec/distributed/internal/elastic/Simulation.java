package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Secret;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Processes, a network and a store on a virtual clock. The seed decides everything. */
final class Simulation {
  final Rules rules;
  final Random random;
  final SimulatedStore store = new SimulatedStore(this);
  final List<SimulatedProcess> processes = new ArrayList<>();
  long now;

  /** The chance that a message is lost, and that it is late. */
  double messageFaults;

  /** The chance that a process dies just before any one thing that it does. */
  double crashes;

  /** Whether a cut answers with a refusal, as some firewalls do, rather than with silence. */
  boolean cutsRefuse;

  /** How long a member may take to copy rank 0's state. */
  int longestCopy = 1;

  private final Set<List<SimulatedProcess>> cuts = new HashSet<>();
  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::time).thenComparingLong(Event::order));
  private long scheduled;

  Simulation(Rules rules, long seed) {
    this.rules = rules;
    random = new Random(seed * 0x9E3779B97F4A7C15L);
  }

  SimulatedProcess start() {
    return start("m" + processes.size(), "right");
  }

  SimulatedProcess start(String memberId, String key) {
    Contact peer = new Contact(random.nextLong(), memberId, new HostPort("host", processes.size()));
    SimulatedProcess process = new SimulatedProcess(this, peer, key);
    processes.add(process);
    return process;
  }

  /** Starts so many at once, and returns them by rank once they work together. */
  List<SimulatedProcess> startGroup(int size) {
    List<SimulatedProcess> started = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      started.add(start());
    }
    timeUntilWorking(started);
    copyState();
    return working();
  }

  SimulatedProcess process(Contact peer) {
    return processes.get(peer.address().port());
  }

  List<SimulatedProcess> living() {
    return processes.stream().filter(process -> process.alive).toList();
  }

  /** The members of the stored generation, if they all work in it. */
  List<SimulatedProcess> working() {
    Generation newest = store.generation();
    List<SimulatedProcess> members = newest.members().stream().map(this::process).toList();
    return members.stream().allMatch(member -> member.worksIn(newest)) ? members : List.of();
  }

  /** Lets time pass until a working group has copied its state. */
  void copyState() {
    run(longestCopy + 2 * Participant.TICK);
  }

  void cutOneWay(SimulatedProcess from, SimulatedProcess to) {
    cuts.add(List.of(from, to));
  }

  /** Cuts these off from all others that have been started. */
  void partition(List<SimulatedProcess> side) {
    for (SimulatedProcess inside : side) {
      for (SimulatedProcess outside : processes) {
        if (!side.contains(outside)) {
          cutOneWay(inside, outside);
          cutOneWay(outside, inside);
        }
      }
    }
  }

  void heal() {
    cuts.clear();
    processes.forEach(SimulatedProcess::mend);
  }

  /** Whether they could form a generation and work in it. */
  boolean canWorkTogether(SimulatedProcess one, SimulatedProcess other) {
    return connected(one, other)
        && Stream.of(one, other).noneMatch(end -> end.dropsLargePackets || end.isUndiallable());
  }

  /** Whether heartbeats pass on a connection that they have. */
  boolean connected(SimulatedProcess one, SimulatedProcess other) {
    return !isCut(one, other) && !isCut(other, one) && one.key.equals(other.key);
  }

  void send(SimulatedProcess from, SimulatedProcess to, Message message) {
    if (chance(messageFaults)) {
      return;
    }
    Secret secret = from.participant.secret();
    after(
        1 + random.nextInt(chance(messageFaults) ? 3000 : 10),
        () -> {
          if (isCut(from, to) ? cutsRefuse : !to.listens()) {
            from.handle(participant -> participant.gone(to.peer));
          } else if (isCut(from, to) || now - rules.patience() > to.undiallableSince) {
            // A connection from before the firewall's rule lasts for the patience.
            return;
          } else if (!from.key.equals(to.key)) {
            to.handle(
                any ->
                    from.handle(
                        sender ->
                            sender.rejectedBy(
                                to.peer, JoinWaitReason.otherSettings(to.peer, "another key"))));
          } else if (to.dropsLargePackets) {
            after(
                rules.patience() / 2,
                () -> to.handle(receiver -> receiver.lostLargePackets(from.peer)));
          } else {
            to.handle(
                participant -> {
                  if (secret.equals(participant.secret())) {
                    participant.received(from.peer, message);
                  } else {
                    after(
                        1,
                        () ->
                            from.handle(
                                sender ->
                                    sender.rejectedBy(
                                        to.peer,
                                        JoinWaitReason.otherSecret(to.peer, "another secret"))));
                  }
                });
          }
        });
  }

  boolean chance(double probability) {
    return probability > 0 && random.nextDouble() < probability;
  }

  void after(long delay, Runnable action) {
    events.add(new Event(now + delay, scheduled++, action));
  }

  void run(long millis) {
    long end = now + millis;
    while (!events.isEmpty() && events.peek().time() <= end) {
      Event event = events.remove();
      now = event.time();
      event.action().run();
    }
    now = end;
  }

  /** How long it takes until exactly these work together. */
  long timeUntilWorking(List<SimulatedProcess> expected) {
    return timeUntil(() -> Set.copyOf(working()).equals(Set.copyOf(expected)));
  }

  long timeUntil(BooleanSupplier condition) {
    long start = now;
    while (!condition.getAsBoolean()) {
      assertThat(now - start).as(store::history).isLessThan(20 * rules.timeout());
      run(10);
    }
    return now - start;
  }

  private boolean isCut(SimulatedProcess from, SimulatedProcess to) {
    return !cuts.isEmpty() && cuts.contains(List.of(from, to));
  }

  private record Event(long time, long order, Runnable action) {}
}
