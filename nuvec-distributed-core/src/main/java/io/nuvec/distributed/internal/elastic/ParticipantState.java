package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.Secret;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.random.RandomGenerator;

/** What a process knows and can do, whichever {@link Role} it has. */
final class ParticipantState {
  final Contact self;
  final Rules rules;
  final StoreView store;
  final Peers peers;
  final Lineages lineages;
  final Strikes strikes;
  final Applicants applicants;
  long now;
  Secret secret;
  Generation generation = Generation.NONE;
  long adoptedAt;

  /** The first of an unbroken run of generations, up to the current, that include it; else 0. */
  long memberSince;

  /** The number of the last generation that the application was given. */
  long lastLinked;

  /** The members of the last generation that included this process. */
  List<Contact> lastMembers = List.of();

  private final Effects effects;
  private final RandomGenerator random;

  ParticipantState(Contact self, Rules rules, Effects effects, RandomGenerator random) {
    this.self = self;
    this.rules = rules;
    this.effects = effects;
    this.random = random;
    store = new StoreView(rules, effects, random);
    peers = new Peers(rules);
    lineages = new Lineages(rules);
    strikes = new Strikes(rules);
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
    if (!to.equals(self)) {
      peers.asked(to);
      effects.send(to, new Message.Ping(generation.id(), failed, alsoPing));
    }
  }

  Message.Pong pong(List<Long> hears) {
    return new Message.Pong(
        generation.id(), seniority(), strikes.count(), store.trouble(now), hears);
  }

  /** Whether that process has lately answered this one. */
  boolean hears(Contact peer) {
    return peer.equals(self) || peers.answers(peer);
  }

  Seniority seniority() {
    return lineages.own(now);
  }

  /** Whether the record, as last read, holds the newest generation that this process knows. */
  boolean storeIsUpToDate() {
    RosterRecord stored = store.record();
    return stored != null && stored.generation().id().equals(generation.id());
  }

  /** The record of the current generation, as far as this process has seen it. */
  RosterRecord record() {
    RosterRecord stored = store.record();
    return stored != null && storeIsUpToDate() ? stored.withSecret(secret) : recordOf(generation);
  }

  /** The members that have not closed, as far as the record tells. */
  List<Contact> remainingMembers() {
    RosterRecord record = record();
    return generation.members().stream().filter(member -> !record.hasLeft(member)).toList();
  }

  /** Tries to store the next generation, with the lineage of the first of these members. */
  void propose(List<Contact> members, Map<Contact, Seniority> seniorities) {
    Lineage lineage = Objects.requireNonNull(seniorities.get(members.get(0))).lineage();
    Generation next =
        new Generation(
            generation.number() + 1, random.nextLong(), members, lineages.aged(lineage, now));
    store.write(recordOf(next), now);
  }

  private RosterRecord recordOf(Generation held) {
    RosterRecord stored = store.record();
    return RosterRecord.of(
        secret, held, rules.timeout(), stored == null ? List.of() : stored.endings());
  }
}
