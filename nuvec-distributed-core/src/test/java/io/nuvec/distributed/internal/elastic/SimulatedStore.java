package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A store that can fail in every way that its contract allows, and can also break it: lose a write,
 * go back to a backup, come back empty or answer from a replica that lags. It checks each write.
 */
final class SimulatedStore {
  static final JoinWaitReason READ_ONLY =
      new JoinWaitReason(JoinWaitReason.Kind.STORE, "the store is read-only");

  boolean down;
  boolean readOnly;

  /** The chance that a request is lost, that its answer is, and that either is late. */
  double faults;

  /** How many of the next writes it accepts and does not keep. */
  int writesToLose;

  /** How old the record is that a read returns. */
  long lag;

  /** How much longer each call takes. A write is two calls. */
  long slowness;

  long reads;
  long writes;

  private final Simulation simulation;
  private final Set<Generation> accepted = new HashSet<>();
  private final List<String> history = new ArrayList<>();
  private final List<Row> rows = new ArrayList<>(List.of(new Row(Long.MIN_VALUE, 0, null)));
  private long generationWrittenAt;
  private boolean hasForgotten;

  SimulatedStore(Simulation simulation) {
    this.simulation = simulation;
  }

  RosterRecord record() {
    return rowAt(simulation.now).record();
  }

  Generation generation() {
    return record() == null ? Generation.NONE : record().generation();
  }

  void delete() {
    restore(Long.MIN_VALUE);
  }

  /** Goes back to what it held at that time. */
  void restore(long time) {
    Row backup = rowAt(time);
    hasForgotten = true;
    rows.add(new Row(simulation.now, backup.version(), backup.record()));
    note("the store goes back to generation " + generation().number());
  }

  /** Stores a generation that no process has proposed. */
  void put(Generation next) {
    accepted.add(next);
    rows.add(
        new Row(
            simulation.now,
            rowAt(simulation.now).version() + 1,
            RosterRecord.of(record().secret(), next, record().leaseMillis(), List.of())));
  }

  void mend() {
    down = false;
    readOnly = false;
    faults = 0;
    writesToLose = 0;
    lag = 0;
    slowness = 0;
  }

  void note(String event) {
    history.add(simulation.now + ": " + event);
  }

  String history() {
    return String.join("\n", history) + "\n" + simulation.now + ": " + record();
  }

  void checkWasStored(Generation adopted) {
    assertThat(adopted.number() == 0 || accepted.contains(adopted))
        .as("%s was stored", adopted)
        .isTrue();
  }

  /** Unless it has forgotten some, each generation from that one on must have had the member. */
  void checkTenure(Contact member, long since, Generation linked) {
    assertThat(since).isBetween(1L, linked.number());
    if (!hasForgotten) {
      assertThat(accepted)
          .filteredOn(one -> one.number() >= since && one.number() <= linked.number())
          .as("%s is a member since %s", member, since)
          .allMatch(one -> one.includes(member));
    }
  }

  void read(SimulatedProcess reader, long request) {
    reads++;
    serve(
        reader,
        request,
        slowness,
        () -> {
          Row seen = rowAt(simulation.now - lag);
          return participant -> participant.storeRead(request, seen.version(), seen.record());
        });
  }

  void write(SimulatedProcess writer, long request, long expected, RosterRecord next) {
    writes++;
    serve(
        writer,
        request,
        2 * slowness,
        () -> {
          if (readOnly) {
            return participant -> participant.storeFailed(request, READ_ONLY);
          }
          boolean matches = expected == rowAt(simulation.now).version();
          if (matches) {
            accept(writer, expected + 1, next);
          }
          return participant -> participant.storeWritten(request, matches);
        });
  }

  private void accept(SimulatedProcess writer, long version, RosterRecord next) {
    if (accepted.add(next.generation()) && next.generation().number() > 0) {
      note(writer + " writes " + next.generation());
      check(next.generation());
      generationWrittenAt = simulation.now;
    }
    if (!writer.listens()
        && writer.history != null
        && next.generation().members().stream().allMatch(next::hasLeft)) {
      writer.history.ended = true;
    }
    if (writesToLose > 0) {
      writesToLose--;
      hasForgotten = true;
      note("the store loses a write");
    } else {
      rows.add(new Row(simulation.now, version, next));
    }
  }

  private Row rowAt(long time) {
    int index = rows.size() - 1;
    while (rows.get(index).since() > time) {
      index--;
    }
    return rows.get(index);
  }

  private void serve(
      SimulatedProcess client, long request, long extra, Supplier<Consumer<Participant>> work) {
    Consumer<Participant> failure =
        participant -> participant.storeFailed(request, JoinWaitReason.STORE_IS_SILENT);
    simulation.after(
        delay() + extra,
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

  private void check(Generation next) {
    assertThat(next.members()).doesNotHaveDuplicates().isNotEmpty();
    assertThat(next.size()).isLessThanOrEqualTo(simulation.rules.maxSize());
    assertThat(next.members().stream().map(peer -> simulation.process(peer).key).distinct())
        .as("all members have one key")
        .hasSize(1);
    if (hasForgotten) {
      return;
    }
    Generation previous = generation();
    assertThat(next.number()).as("a number has one roster").isGreaterThan(previous.number());
    History first = simulation.process(next.leader()).history;
    List<Contact> survivors =
        previous.members().stream()
            .filter(next::includes)
            .map(simulation::process)
            .filter(one -> first != null && !first.ended && first.equals(one.history))
            .filter(one -> one.historySince < generationWrittenAt)
            .map(one -> one.peer)
            .toList();
    assertThat(next.members().stream().filter(survivors::contains).toList())
        .as("survivors with the same state keep their order")
        .isEqualTo(survivors);
  }

  private record Row(long since, long version, RosterRecord record) {}
}
