package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Drives a participant, and plays the generation that it is in: that links once all members have
 * adopted it and reach each other, and ends at a death, a goodbye or a silence of the timeout. Its
 * application copies rank 0's state in each generation, and that copy checks what it overwrites.
 */
final class SimulatedProcess implements Effects {
  private static final long NEVER = Long.MAX_VALUE;

  final Contact peer;
  final String key;
  final Participant participant;
  final List<String> warnings = new ArrayList<>();
  boolean alive = true;
  boolean hasStore = true;
  boolean hasServed;

  /** No large packet reaches it, on any connection. */
  boolean dropsLargePackets;

  /** No data reaches it within a generation, for a reason that pings do not show. */
  boolean losesData;

  /** From then on its firewall drops new connections, and lets those that it has go on. */
  long undiallableSince = NEVER;

  /** Null while its state is blank. */
  History history;

  long historySince;
  Generation generation = Generation.NONE;

  private final Simulation simulation;
  private final long clockOffset;
  private long stalledUntil;
  private boolean leaving;
  private List<SimulatedProcess> colleagues = List.of();
  private State state = State.IDLE;
  private long lastLinked;
  private long allHeardAt;
  private long dataMovedAt;
  private long copyAt;

  /** The link at which the generation broke, as the reporting end and the blamed one. */
  private List<SimulatedProcess> brokenLink = List.of();

  SimulatedProcess(Simulation simulation, Contact peer, String key) {
    this.simulation = simulation;
    this.peer = peer;
    this.key = key;
    clockOffset = simulation.random.nextInt();
    participant = new Participant(peer, simulation.rules, this, simulation.random, clock());
    simulation.after(simulation.random.nextInt((int) Participant.TICK), this::tick);
  }

  boolean listens() {
    return alive && !leaving;
  }

  boolean works() {
    return listens() && state == State.UP;
  }

  boolean worksIn(Generation expected) {
    return works() && generation.session() == expected.session();
  }

  boolean isUndiallable() {
    return undiallableSince != NEVER;
  }

  JoinWaitReason waitReason() {
    return participant.standing().waitReason();
  }

  long memberSince() {
    return participant.standing().memberSince();
  }

  void kill() {
    simulation.store.note(this + " dies");
    alive = false;
  }

  void stall(long millis) {
    stalledUntil = Math.max(stalledUntil, simulation.now + millis);
  }

  void mend() {
    dropsLargePackets = false;
    losesData = false;
    undiallableSince = NEVER;
  }

  /** The application fails the generation. */
  void abort() {
    handle(any -> end(peer));
  }

  void leave() {
    handle(
        leaver -> {
          leaving = true;
          leaver.leave();
          simulation.after(1000, this::kill);
        });
  }

  /** Gives the participant an event, once the process runs again. */
  void handle(Consumer<Participant> event) {
    if (alive && isStalled()) {
      simulation.after(stalledUntil - simulation.now, () -> handle(event));
    } else if (alive) {
      participant.at(clock());
      event.accept(participant);
      participant.advance();
    }
  }

  @Override
  public void send(Contact to, Message message) {
    if (survivesStep()) {
      simulation.send(this, simulation.process(to), message);
    }
  }

  @Override
  public void read(long request) {
    if (survivesStep()) {
      simulation.store.read(this, request);
    }
  }

  @Override
  public void write(long request, long version, RosterRecord record) {
    if (survivesStep()) {
      simulation.store.write(this, request, version, record);
    }
  }

  @Override
  public void adopt(Generation next) {
    simulation.store.checkWasStored(next);
    hasServed |= next.includes(peer);
    generation = next;
    colleagues = next.members().stream().map(simulation::process).toList();
    brokenLink = List.of();
    state = next.includes(peer) && survivesStep() ? State.LINKING : State.IDLE;
  }

  @Override
  public void warn(String text) {
    warnings.add(text);
  }

  @Override
  public String toString() {
    return peer.toString();
  }

  private void tick() {
    handle(
        ticked -> {
          if (state == State.LINKING) {
            link();
          } else if (state == State.UP) {
            copyState();
            watch();
          }
          simulation.after(Participant.TICK, this::tick);
        });
  }

  private void link() {
    for (SimulatedProcess one : colleagues) {
      if (one.state != State.LINKING || one.generation.session() != generation.session()) {
        return;
      }
    }
    if (!colleagues.stream().allMatch(SimulatedProcess::canLink)) {
      return;
    }
    simulation.store.note(generation.number() + " links " + generation.members());
    SimulatedProcess leader = colleagues.get(0);
    if (leader.history == null || (leader.history.ended && generation.lineage().isNone())) {
      leader.take(new History(simulation.now));
    }
    for (SimulatedProcess one : colleagues) {
      assertThat(generation.number()).as("generations only grow").isGreaterThan(one.lastLinked);
      one.lastLinked = generation.number();
      simulation.store.checkTenure(one.peer, one.memberSince(), generation);
      one.state = State.UP;
      one.allHeardAt = simulation.now;
      one.dataMovedAt = simulation.now;
      one.copyAt = simulation.now + simulation.random.nextInt(simulation.longestCopy);
      one.participant.at(one.clock());
      one.participant.linked(generation);
    }
  }

  private boolean canLink() {
    return listens()
        && participant.standing().mayLink()
        && firstSilent() == null
        && (colleagues.size() == 1 || !isUndiallable());
  }

  private void copyState() {
    SimulatedProcess leader = colleagues.get(0);
    if (simulation.now < copyAt
        || !leader.worksIn(generation)
        || firstSilent() != null
        || starves()) {
      return;
    }
    copyAt = NEVER;
    if (history != null && !history.ended) {
      assertThat(leader.history.beganAt)
          .as("%s, with %s, copies %s from %s", this, history, leader.history, leader)
          .isLessThanOrEqualTo(history.beganAt + simulation.rules.sameAge());
    }
    take(leader.history);
    participant.worked(generation);
  }

  private void take(History next) {
    if (!next.equals(history)) {
      history = next;
      historySince = simulation.now;
    }
  }

  private void watch() {
    for (SimulatedProcess other : colleagues) {
      if (simulation.connected(this, other) && !other.isStalled()) {
        if (!other.listens()) {
          end(other.peer);
          return;
        } else if (!other.worksIn(generation)) {
          endWith(other.generation.equals(generation) ? other.brokenLink : List.of());
          return;
        }
      }
    }
    SimulatedProcess silent = firstSilent();
    allHeardAt = silent == null ? simulation.now : allHeardAt;
    dataMovedAt = starves() ? dataMovedAt : simulation.now;
    if (simulation.now - allHeardAt >= simulation.rules.timeout()) {
      end(silent.peer);
    } else if (simulation.now - dataMovedAt >= simulation.rules.timeout()) {
      // The bad host is the one to notice, and blames its healthy neighbour.
      int left = Math.floorMod(colleagues.indexOf(this) - 1, colleagues.size());
      endWith(List.of(this, colleagues.get(left)));
    }
  }

  private boolean starves() {
    return colleagues.size() > 1 && (dropsLargePackets || losesData);
  }

  private SimulatedProcess firstSilent() {
    for (SimulatedProcess other : colleagues) {
      if (other.isStalled() || !simulation.connected(this, other)) {
        return other;
      }
    }
    return null;
  }

  private void endWith(List<SimulatedProcess> link) {
    brokenLink = link;
    if (!link.isEmpty()) {
      end(link.get(1).peer);
      return;
    }
    // Only one that has been silent for the timeout is blamed for its silence.
    SimulatedProcess silent = firstSilent();
    boolean overdue =
        simulation.now - allHeardAt >= simulation.rules.timeout() - 2 * Participant.TICK;
    end(silent != null && overdue ? silent.peer : null);
  }

  private void end(Contact culprit) {
    if (state == State.UP) {
      state = State.IDLE;
      participant.ended(generation, culprit, brokenLink.contains(this) ? "nothing arrived" : null);
    }
  }

  private boolean survivesStep() {
    if (alive && simulation.chance(simulation.crashes)) {
      kill();
    }
    return alive;
  }

  private boolean isStalled() {
    return simulation.now < stalledUntil;
  }

  /** No two processes agree on the time. */
  private long clock() {
    return simulation.now + clockOffset;
  }

  private enum State {
    IDLE,
    LINKING,
    UP
  }
}
