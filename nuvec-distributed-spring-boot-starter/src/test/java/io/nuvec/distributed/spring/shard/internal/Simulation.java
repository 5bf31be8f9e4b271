package io.nuvec.distributed.spring.shard.internal;

import static io.nuvec.distributed.spring.shard.internal.SimulatedMember.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * One random schedule of members, loads and writes. A write is a number, which is also its key's
 * hash. After every step, each copy that a read could reach must have every acknowledged write.
 */
final class Simulation {
  /** A safeguard that a test takes away, to show that the checks notice. */
  enum Without {
    NOTHING,
    MEMBER_SINCE,
    FAILED_UPDATES
  }

  private static final int STEPS = 120;

  private final Random random;
  private final Without without;
  private final int count;
  private final int copies;
  private final Set<Integer> storage = new HashSet<>();
  private final Set<Integer> acknowledged = new HashSet<>();

  /**
   * Writes that failed, but that a living caller or member knew of. All copies must get them in the
   * end.
   */
  private final Set<Integer> owed = new HashSet<>();

  private final List<SimulatedMember> members = new ArrayList<>();
  private final List<SimulatedMember> frozen = new ArrayList<>();
  private long generation;
  private boolean faulty = true;
  private int depth;

  Simulation(long seed, Without without) {
    this.without = without;
    random = new Random(seed);
    count = 2 + random.nextInt(7);
    copies = 1 + random.nextInt(3);
  }

  void run() {
    join();
    for (int step = 0; step < STEPS; step++) {
      step();
      checkReads(acknowledged);
    }
    faulty = false;
    settle();
    checkReads(owed);
    for (int rank = 0; rank < members.size(); rank++) {
      SimulatedMember member = members.get(rank);
      assertThat(member.map.missing.isEmpty()).isTrue();
      for (int alike : member.map.holdings.keySet()) {
        assertThat(members.get(alike).map.assigned).isEqualTo(member.map.assigned);
      }
      assertThat(member.map.holdingsOf(rank).ready()).isEqualTo(member.map.assignedTo(rank));
      assertThat(member.open).isEqualTo(member.map.assignedTo(rank).cardinality());
    }
  }

  private void step() {
    switch (random.nextInt(40)) {
      case 0, 1 -> join();
      case 2 -> lose(pick(members), false);
      case 3 -> lose(pick(members), true);
      case 4, 5 -> thaw();
      case 6 -> beginToLeave(pick(members));
      case 7 -> writeCutShort();
      case 8 -> workApart();
      case 9 -> settle();
      case 10 -> roundCutShort();
      default -> work();
    }
  }

  /**
   * What goes on within a generation. It must never cost a shard its last copy, but for a listener
   * that throws.
   */
  private void work() {
    switch (random.nextInt(5)) {
      case 0 -> write(members);
      case 1 -> round();
      default -> runTask(pick(members));
    }
  }

  private void join() {
    if (members.size() < 6) {
      members.add(newMember());
      meet(members);
    }
  }

  /** One in ten is of a version with twice the shards. */
  private SimulatedMember newMember() {
    SimulatedMember member =
        new SimulatedMember(
            random.nextInt(10) == 0 ? 2 * count : count, copies, storage, this::whileLoading);
    member.memberSince = generation + 1;
    return member;
  }

  private void whileLoading() {
    if (faulty && depth == 0) {
      depth++;
      IntStream.range(0, random.nextInt(4)).forEach(i -> step());
      depth--;
      if (random.nextInt(10) == 0) {
        throw new IllegalStateException("injected");
      }
    }
  }

  private void lose(SimulatedMember member, boolean freezes) {
    if (members.size() == 1 && !frozen.isEmpty()) {
      // The one that comes back meets no witness of what it has missed.
      members.clear();
      owed.clear();
      thaw();
      return;
    }
    members.remove(member);
    owed.clear();
    if (freezes) {
      frozen.add(member);
    }
    if (members.isEmpty()) {
      members.add(newMember());
    }
    meet(members);
  }

  private void thaw() {
    if (!frozen.isEmpty()) {
      SimulatedMember member = frozen.remove(0);
      if (without != Without.MEMBER_SINCE) {
        member.memberSince = generation + 1;
      }
      members.add(member);
      meet(members);
    }
  }

  /** A second group runs unseen, takes a write, and then merges. */
  private void workApart() {
    List<SimulatedMember> others = List.of(newMember());
    meet(others);
    write(others);
    members.addAll(others);
    meet(members);
  }

  private void beginToLeave(SimulatedMember member) {
    member.leaving = true;
    member.holder.setLeaving(true);
  }

  private void write(List<SimulatedMember> group) {
    int write = store();
    SimulatedMember caller = pick(group);
    int mishap = faulty ? random.nextInt(20) : -1;
    boolean whole = mishap != 0;
    for (SimulatedMember member : group) {
      // A member skips an update whose deadline has passed.
      if (mishap != 0 || random.nextBoolean()) {
        whole &= member.update(write, mishap == 1 && random.nextBoolean());
      }
    }
    (whole && mishap != 1 ? acknowledged : owed).add(write);
    if (owed.contains(write) && without != Without.FAILED_UPDATES) {
      caller.holder.updateFailed(write);
    }
  }

  /** The links fail when only some members have the update, and its caller says no more. */
  private void writeCutShort() {
    meet(members);
    int write = store();
    pick(members).update(write, false);
    owed.add(write);
    meet(members);
  }

  private int store() {
    int write = storage.size() * 16 + random.nextInt(16);
    storage.add(write);
    return write;
  }

  private void meet(List<SimulatedMember> group) {
    History.Era era = new History.Era(++generation, random.nextLong());
    Map<Integer, byte[]> greetings = new TreeMap<>();
    for (SimulatedMember member : group) {
      member.hasNews = false;
      greetings.put(greetings.size(), member.holder.greeting(member.memberSince));
    }
    for (SimulatedMember member : group) {
      member.map = unchecked(() -> member.holder.greeted(era, group.indexOf(member), greetings));
    }
  }

  private Map<Integer, byte[]> news() {
    Map<Integer, byte[]> news = new TreeMap<>();
    for (SimulatedMember member : members) {
      if (member.hasNews) {
        member.hasNews = false;
        news.put(members.indexOf(member), member.holder.news());
      }
    }
    return news;
  }

  /** The links fail when only one member has heard a round. */
  private void roundCutShort() {
    Map<Integer, byte[]> news = news();
    SimulatedMember quickest = pick(members);
    unchecked(() -> quickest.holder.heard(news));
    meet(members);
  }

  private void round() {
    Map<Integer, byte[]> news = news();
    Set<String> served = served();
    members.forEach(member -> member.map = unchecked(() -> member.holder.heard(news)));
    assertThat(served()).containsAll(served);
    leaveIfHandedOver();
  }

  private void leaveIfHandedOver() {
    for (SimulatedMember member : List.copyOf(members)) {
      int rank = members.indexOf(member);
      if (member.map.holdingsOf(rank).leaving() && member.map.toHandOver(rank).isEmpty()) {
        ShardMap before = member.map;
        members.remove(member);
        owed.clear();
        if (members.isEmpty()) {
          members.add(newMember());
        }
        meet(members);
        boolean anyStayed = before.holdings.values().stream().anyMatch(one -> !one.leaving());
        for (SimulatedMember other : members) {
          if (anyStayed && other.map.count == before.count) {
            assertThat(Bits.both(other.map.missing, before.holdingsOf(rank).ready()).isEmpty())
                .isTrue();
          }
        }
        return;
      }
    }
  }

  /** The shards, with their counts, of which some member has a copy. */
  private Set<String> served() {
    Set<String> served = new HashSet<>();
    for (SimulatedMember member : members) {
      int own = member.holder.definition.count();
      IntStream.range(0, own)
          .filter(shard -> member.read(shard).isPresent())
          .forEach(shard -> served.add(shard + "/" + own));
    }
    return served;
  }

  private void runTask(SimulatedMember member) {
    if (!member.tasks.isEmpty()) {
      member.tasks.remove(random.nextInt(member.tasks.size())).run();
    }
  }

  private void settle() {
    boolean wasFaulty = faulty;
    faulty = false;
    for (int turn = 0;
        members.stream().anyMatch(member -> member.hasNews || !member.tasks.isEmpty());
        turn++) {
      assertThat(turn).as("turns until all is in place").isLessThan(1000);
      members.forEach(this::runTask);
      round();
    }
    faulty = wasFaulty;
  }

  private void checkReads(Set<Integer> due) {
    for (SimulatedMember member : members) {
      int own = member.holder.definition.count();
      Map<Integer, Set<Integer>> read = new HashMap<>();
      IntStream.range(0, own)
          .forEach(shard -> member.read(shard).ifPresent(writes -> read.put(shard, writes)));
      for (int write : due) {
        if (!read.getOrDefault(write % own, Set.of(write)).contains(write)) {
          throw new AssertionError("a copy lacks write " + write);
        }
      }
    }
  }

  private <T> T pick(List<T> all) {
    return all.get(random.nextInt(all.size()));
  }
}
