package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Consumer;

/**
 * Drives a participant, and plays the generation that it is in: that links once all members have
 * adopted it and reach each other, and ends at a death, a goodbye or a silence of the timeout.
 */
final class SimulatedProcess implements Effects {
  final Contact peer;
  final String key;
  final Participant participant;
  boolean alive = true;
  boolean hasStore = true;
  boolean hasServed;

  private final Simulation simulation;
  private final long clockOffset;
  private long stalledUntil;
  private boolean leaving;
  private Generation generation = Generation.NONE;
  private List<SimulatedProcess> colleagues = List.of();
  private State state = State.IDLE;
  private long allHeardAt;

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

  boolean worksIn(Generation expected) {
    return listens() && state == State.UP && generation.session() == expected.session();
  }

  void kill() {
    simulation.store.note(this + " dies");
    alive = false;
  }

  void stall(long millis) {
    stalledUntil = Math.max(stalledUntil, simulation.now + millis);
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
    if (next.includes(peer)) {
      assertThat(next.number()).as("generations only grow").isGreaterThan(generation.number());
      hasServed = true;
    }
    generation = next;
    colleagues = next.members().stream().map(simulation::process).toList();
    boolean links = next.includes(peer) && next.size() >= simulation.rules.minSize();
    state = links && survivesStep() ? State.LINKING : State.IDLE;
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
    if (colleagues.stream().allMatch(one -> one.listens() && one.firstSilent() == null)) {
      for (SimulatedProcess one : colleagues) {
        one.state = State.UP;
        one.allHeardAt = simulation.now;
        long number = generation.number();
        simulation.after(1, () -> one.handle(member -> member.linked(number)));
      }
    }
  }

  private void watch() {
    for (SimulatedProcess other : colleagues) {
      if (simulation.connected(this, other) && !other.isStalled()) {
        if (!other.listens()) {
          end(other);
          return;
        } else if (!other.worksIn(generation)) {
          end(firstSilent());
          return;
        }
      }
    }
    SimulatedProcess silent = firstSilent();
    if (silent == null) {
      allHeardAt = simulation.now;
    } else if (simulation.now - allHeardAt >= simulation.rules.timeout()) {
      end(silent);
    }
  }

  private SimulatedProcess firstSilent() {
    for (SimulatedProcess other : colleagues) {
      if (other.isStalled() || !simulation.connected(this, other)) {
        return other;
      }
    }
    return null;
  }

  private void end(SimulatedProcess culprit) {
    state = State.IDLE;
    participant.ended(generation.number(), culprit == null ? null : culprit.peer);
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
