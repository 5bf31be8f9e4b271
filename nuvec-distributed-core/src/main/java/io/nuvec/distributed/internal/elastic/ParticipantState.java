package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.Secret;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/** What a process knows and can do, whichever {@link Role} it has. */
final class ParticipantState {
  final Contact self;
  final Rules rules;
  final StoreView store;
  final Applicants applicants;

  long now;
  Secret secret;
  Generation generation = Generation.NONE;
  Seniority seniority = Seniority.NEWCOMER;

  /** The members of the last generation that included this process. */
  List<Contact> lastMembers = List.of();

  private final Effects effects;
  private final RandomGenerator random;
  private final Map<Contact, Long> lastPongs = new HashMap<>();

  ParticipantState(Contact self, Rules rules, Effects effects, RandomGenerator random) {
    this.self = self;
    this.rules = rules;
    this.effects = effects;
    this.random = random;
    store = new StoreView(rules, effects, random);
    applicants = new Applicants(rules);
    // Used only if this process is the first to write a secret into the record.
    byte[] bits = new byte[16];
    random.nextBytes(bits);
    secret = new Secret(HexFormat.of().formatHex(bits));
  }

  void send(Contact to, Message message) {
    if (!to.equals(self)) {
      effects.send(to, message);
    }
  }

  void ping(Contact to, boolean failed, List<Contact> alsoPing) {
    send(to, new Message.Ping(generation.number(), failed, alsoPing));
  }

  /** Whether that process has lately answered this one. */
  boolean hears(Contact peer) {
    Long at = lastPongs.get(peer);
    return peer.equals(self) || (at != null && now - at < rules.patience());
  }

  void heard(Contact peer) {
    lastPongs.put(peer, now);
  }

  void forget(Contact peer) {
    lastPongs.remove(peer);
  }

  void forgetSilent() {
    lastPongs.values().removeIf(at -> now - at >= rules.patience());
  }

  /** Whether the record, as last read, holds the newest generation that this process knows. */
  boolean storeIsUpToDate() {
    RosterRecord stored = store.record();
    return stored != null && stored.generation().session() == generation.session();
  }

  /** The record of the current generation, as far as this process has seen it. */
  RosterRecord record() {
    RosterRecord stored = store.record();
    return stored != null && storeIsUpToDate()
        ? stored.withSecret(secret)
        : RosterRecord.of(secret, generation, rules.timeout());
  }

  /** The members that have not closed, as far as the record tells. */
  List<Contact> remainingMembers() {
    RosterRecord record = record();
    return generation.members().stream().filter(member -> !record.hasLeft(member)).toList();
  }

  /**
   * Tries to store the next generation.
   *
   * @param lastServed the newest generation that any of them has been in. It is ahead of the record
   *     only if somebody deleted that.
   */
  void propose(List<Contact> members, long lastServed) {
    long number = Math.max(generation.number(), lastServed) + 1;
    Generation next = new Generation(number, random.nextLong(), members);
    store.write(RosterRecord.of(secret, next, rules.timeout()), now);
  }
}
