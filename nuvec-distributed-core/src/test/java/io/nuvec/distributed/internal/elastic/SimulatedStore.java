package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A store that can fail in every way that its contract allows. It checks each accepted write. */
final class SimulatedStore {
  boolean down;

  /** The chance that a request is lost, that its answer is, and that either is late. */
  double faults;

  long reads;
  long writes;
  RosterRecord record;

  private final Simulation simulation;
  private final Map<Long, Generation> generations = new HashMap<>();
  private final List<String> history = new ArrayList<>();
  private long version;

  SimulatedStore(Simulation simulation) {
    this.simulation = simulation;
  }

  Generation generation() {
    return record == null ? Generation.NONE : record.generation();
  }

  void delete() {
    record = null;
    version = 0;
  }

  void note(String event) {
    history.add(simulation.now + ": " + event);
  }

  String history() {
    return String.join("\n", history) + "\n" + simulation.now + ": " + record;
  }

  void checkWasStored(Generation adopted) {
    if (adopted.number() > 0) {
      assertThat(adopted)
          .as("a generation has one roster")
          .isEqualTo(generations.get(adopted.number()));
    }
  }

  void read(SimulatedProcess reader, long request) {
    reads++;
    serve(
        reader,
        request,
        () -> {
          long seenVersion = version;
          RosterRecord seen = record;
          return participant -> participant.storeRead(request, seenVersion, seen);
        });
  }

  void write(SimulatedProcess writer, long request, long expected, RosterRecord next) {
    writes++;
    serve(
        writer,
        request,
        () -> {
          boolean accepted = expected == version;
          if (accepted) {
            check(writer, next.generation());
            record = next;
            version++;
          }
          return participant -> participant.storeWritten(request, accepted);
        });
  }

  private void serve(SimulatedProcess client, long request, Supplier<Consumer<Participant>> work) {
    Consumer<Participant> failure =
        participant -> participant.storeFailed(request, JoinWaitReason.STORE_IS_SILENT);
    simulation.after(
        delay(),
        () -> {
          boolean reached = !down && client.hasStore && !simulation.chance(faults);
          Consumer<Participant> answer = reached ? work.get() : failure;
          Consumer<Participant> heard = simulation.chance(faults) ? failure : answer;
          boolean hangs = simulation.chance(faults / 10);
          if (!hangs) {
            simulation.after(delay(), () -> client.handle(heard));
          }
        });
  }

  private long delay() {
    return 1L + simulation.random.nextInt(simulation.chance(faults / 2) ? 12_000 : 10);
  }

  private void check(SimulatedProcess writer, Generation next) {
    Generation previous = generation();
    if (next.equals(previous) || (record == null && next.equals(generations.get(next.number())))) {
      return;
    }
    note(writer + " writes " + next.number() + " " + next.members());
    assertThat(next.number()).as("generations only grow").isGreaterThan(previous.number());
    assertThat(generations.put(next.number(), next)).as("a generation has one roster").isNull();
    assertThat(next.members()).doesNotHaveDuplicates().isNotEmpty();
    assertThat(next.size()).isLessThanOrEqualTo(simulation.rules.maxSize());
    List<Contact> survivors = previous.members().stream().filter(next::includes).toList();
    assertThat(next.members().subList(0, survivors.size()))
        .as("survivors keep their order, and newcomers come last")
        .isEqualTo(survivors);
    assertThat(next.members().stream().map(peer -> simulation.process(peer).key).distinct())
        .as("all members have one key")
        .hasSize(1);
  }
}
