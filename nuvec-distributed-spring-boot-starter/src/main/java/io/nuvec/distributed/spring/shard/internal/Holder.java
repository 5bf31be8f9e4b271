package io.nuvec.distributed.spring.shard.internal;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.internal.util.Decoder;
import java.net.ProtocolException;
import java.util.BitSet;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This member's side of the protocol of one {@code Shards} bean. It tells the others what it holds,
 * works out the same {@link ShardMap} as they do, and has its {@link Copies} follow that. It does
 * no I/O and has no clock, so it can be simulated.
 */
final class Holder {
  private static final Logger log = LoggerFactory.getLogger(Holder.class);

  final String name;
  final Definition definition;
  final Copies copies;

  private final History history = new History();
  private final FailedUpdates failedUpdates = new FailedUpdates();
  private final Runnable onChange;
  private volatile boolean leaving;

  // For the thread of the rounds.

  private @Nullable ShardMap map;
  private int rank;

  /** {@code onChange} has {@link #news} sent, and must not block. */
  Holder(String name, Definition definition, Copies.Background background, Runnable onChange) {
    this.name = name;
    this.definition = definition;
    this.onChange = onChange;
    copies = new Copies(name, definition, background, onChange);
  }

  /** Applies an update that every member gets, to whichever shard its key has on this one. */
  void update(long hash, Copy.Work update, int requestBytes) throws Throwable {
    history.count(hash);
    copies.update(definition.shardOf(hash), update, requestBytes);
  }

  /** The storage has a write that some copies may never get, so all are to be loaded again. */
  void updateFailed(long hash) {
    failedUpdates.add(definition.shardOf(hash));
    onChange.run();
  }

  void setLeaving(boolean now) {
    leaving = now;
    onChange.run();
  }

  /** From {@code memberSince}, this member has been in every generation. */
  byte[] greeting(long memberSince) {
    if (memberSince > history.generation()) {
      dropAll("it was out of the group");
    }
    return history
        .report()
        .encode(copies.holdings(leaving, failedUpdates.forGreeting()).encode())
        .toBytes();
  }

  ShardMap greeted(History.Era era, int ownRank, Map<Integer, byte[]> greetings)
      throws ProtocolException {
    Map<Integer, Holdings> holdings = new TreeMap<>();
    Map<Integer, History.Report> reports = new TreeMap<>();
    for (Map.Entry<Integer, byte[]> greeting : greetings.entrySet()) {
      Decoder in = new Decoder(greeting.getValue());
      holdings.put(greeting.getKey(), Holdings.decode(in));
      reports.put(greeting.getKey(), History.Report.decode(in));
    }
    holdings.replaceAll(
        (other, held) ->
            requireNonNull(reports.get(other)).isBehind(reports.values())
                ? held.withoutCopies()
                : held);
    rank = ownRank;
    catchUpWith(requireNonNull(reports.get(rank)), reports.values());
    history.begin(era, reports.values());
    ShardMap first = ShardMap.of(definition.count(), holdings);
    copies.putOff(Bits.without(first.awaitedBy(rank), first.atRisk()));
    return follow(first, holdings);
  }

  byte[] news() {
    return copies.holdings(leaving, failedUpdates.forNews()).encode().toBytes();
  }

  ShardMap heard(Map<Integer, byte[]> news) throws ProtocolException {
    Map<Integer, Holdings> holdings = new TreeMap<>();
    for (Map.Entry<Integer, byte[]> one : news.entrySet()) {
      holdings.put(one.getKey(), Holdings.decode(new Decoder(one.getValue())));
    }
    return follow(requireNonNull(map).with(holdings), holdings);
  }

  private void catchUpWith(History.Report own, Collection<History.Report> all) {
    if (own.isBehind(all)) {
      dropAll("other members have had updates without it");
    }
    copies.doubt(
        Bits.of(
            all.stream()
                .filter(own::lacksLastOf)
                .map(other -> definition.shardOf(other.lastHash()))
                .toList()));
  }

  private ShardMap follow(ShardMap next, Map<Integer, Holdings> news) {
    for (Holdings one : news.values()) {
      boolean numbersApply = one.count() == definition.count() || one.failedUpdates().isEmpty();
      copies.doubt(numbersApply ? one.failedUpdates() : Bits.all(definition.count()));
    }
    failedUpdates.heard();
    map = next;
    copies.follow(next, rank);
    return next;
  }

  private void dropAll(String why) {
    if (!copies.holdings(leaving, new BitSet()).ready().isEmpty()) {
      log.info("This member loads its shards of '{}' again, as {}", name, why);
    }
    copies.dropAll();
  }
}
