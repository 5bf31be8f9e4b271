package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.IncompatibleMemberException;
import io.nuvec.distributed.spring.template.internal.Event.Answered;
import io.nuvec.distributed.spring.template.internal.Event.Ended;
import io.nuvec.distributed.spring.template.internal.Event.Leaving;
import io.nuvec.distributed.spring.template.internal.Event.Linked;
import io.nuvec.distributed.spring.template.internal.Event.Offer;
import io.nuvec.distributed.spring.template.internal.Event.Stuck;
import io.nuvec.distributed.spring.template.internal.Event.Wanted;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/**
 * How the ranks agree on invocations. A rank with news begins a round, which wakes the others, and
 * all gather everyone's {@link Event}s. So all know the same, and decide alike without a leader:
 * the offers that have waited longest get the free {@link Slot}s.
 *
 * <p>No listener makes calls on these links, and no round waits for a listener. So whatever one
 * does, the ranks can still tell each other. One thread at a time drives this: see {@link
 * DriverLock}.
 */
final class Rounds implements AutoCloseable {
  private static final Comparator<Offer> OLDEST_FIRST =
      Comparator.comparingLong(offer -> -offer.invocation().waitedNanos());

  private final RoundContext context;
  private final Group ranks;
  private final TemplateGeneration generation;
  private final RequestQueue queue;
  private final Slots slots;
  private final LastStarts lastStarts;
  private final MessageGather gather;
  private final Vetting vetting;
  private final ListenerHost host;
  private final Set<Slot> withNews = new LinkedHashSet<>();
  private boolean aRankLeaves;
  private boolean over;

  /** A collective, in which the ranks exchange their {@link Greeting}s. */
  Rounds(RoundContext context, LastStarts lastStarts) throws ProtocolException {
    this.context = context;
    this.lastStarts = lastStarts;
    ranks = context.links().group();
    generation = context.generation();
    queue = generation.queue;
    host = context.host();
    gather = new MessageGather(ranks);
    List<Greeting> greetings = greet();
    lastStarts.settle(greetings, ranks.rank());
    host.bulletins.greeted(generation.group, greetings);
    vetting = new Vetting(generation.group, host.listeners, greetings, gather);
    slots = new Slots(context, greetings);
    noteSlots();
  }

  boolean areOver() {
    return over || generation.isOver();
  }

  /** Sleeps until there may be news, or has one round. Returns the runs that are to begin. */
  List<Run> step() throws ProtocolException {
    generation.allowChangeIfIdle();
    List<Event> own = collect();
    if (own.isEmpty()) {
      if (!context.links().awaitActivity()) {
        return List.of();
      }
      own = collect();
    }
    List<List<Event>> all = exchange(own);
    List<Offer> offers = new ArrayList<>();
    for (List<Event> events : all) {
      for (Event event : events) {
        aRankLeaves |= event instanceof Leaving;
        if (event instanceof Offer offer) {
          offers.add(offer);
        }
      }
    }
    // Only slots that were free before this round are given out: every rank could offer for those.
    List<Run> runs = offers.isEmpty() ? List.of() : start(aRankLeaves ? List.of() : offers);
    for (int rank = 0; rank < all.size(); rank++) {
      for (Event event : all.get(rank)) {
        apply(rank, event);
      }
    }
    host.bulletins.hear(all);
    withNews.forEach(slots::review);
    withNews.clear();
    noteSlots();
    if (aRankLeaves && !slots.anyAwaitsAnswers()) {
      // The leaver stays until every rank has its results, and has put its offers back.
      ranks.barrier();
      over = true;
    }
    return runs;
  }

  @Override
  public void close() {
    slots.close();
  }

  private List<Greeting> greet() throws ProtocolException {
    Map<String, byte[]> bulletins = host.bulletins.greet(generation.group, context.links());
    long randomId = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE / 2);
    byte[] own =
        Messages.encode(
            new Greeting(randomId, host.listeners.entries(), bulletins, lastStarts.own()));
    List<Greeting> all = new ArrayList<>();
    for (byte[] message : ranks.allGatherBytes(own)) {
      all.add(Messages.decodeGreeting(message));
    }
    return all;
  }

  private List<Event> collect() {
    List<Event> own = new ArrayList<>();
    context.outbox().drainTo(own);
    host.bulletins.addNews(own);
    if (!aRankLeaves) {
      if (generation.isLeaving()) {
        own.add(new Leaving());
      } else if (generation.mayOffer()) {
        slots.pools.forEach(pool -> addOffers(pool, own));
      }
    }
    return own;
  }

  private void addOffers(Pool pool, List<Event> own) {
    Predicate<Request> admitted = host.gate::admits;
    addOffers(pool, pool.ready.size(), admitted, own);
    addOffers(
        pool, pool.stuck.size(), admitted.and(request -> request.wanted == Results.SETTLED), own);
    if (slots.canGrow(pool)) {
      int lacking = Math.min(queue.countWaiting(pool.name) - pool.linking, pool.unlinked.size());
      own.addAll(Collections.nCopies(Math.max(0, lacking), new Wanted(pool.index)));
    }
  }

  private void addOffers(Pool pool, int most, Predicate<Request> suitable, List<Event> own) {
    for (int i = 0; i < most; i++) {
      Request request = generation.take(name -> slots.serves(pool, name), suitable);
      if (request == null) {
        return;
      }
      Invocation invocation = request.offer(ranks.rank(), System.nanoTime());
      own.add(new Offer(pool.index, queue.backlogNanos(pool.name), invocation));
    }
  }

  private List<List<Event>> exchange(List<Event> own) throws ProtocolException {
    List<List<Event>> all = new ArrayList<>(ranks.size());
    for (byte[] message : gather.exchange(Messages.encode(own))) {
      int rank = all.size();
      all.add(rank == ranks.rank() ? own : Messages.decodeEvents(message, rank, ranks.size()));
    }
    return all;
  }

  private List<Run> start(List<Offer> offers) throws ProtocolException {
    noteBacklogs(offers);
    List<Slot> claimed = new ArrayList<>();
    List<Invocation> chosen = new ArrayList<>();
    for (Offer offer : offers.stream().sorted(OLDEST_FIRST).toList()) {
      Slot slot = slots.pools.get(offer.pool()).claim(offer.invocation());
      if (slot != null) {
        claimed.add(slot);
        chosen.add(offer.invocation().sharePayload(ranks));
      }
    }
    Map<Integer, IncompatibleMemberException> refusals = vetting.refusals(chosen);
    lastStarts.record(chosen);
    List<Run> runs = new ArrayList<>();
    for (int i = 0; i < chosen.size(); i++) {
      Invocation invocation = chosen.get(i);
      Slot slot = claimed.get(i);
      Request caller = invocation.origin() == ranks.rank() ? queue.taken(invocation.id()) : null;
      withNews.add(slot);
      IncompatibleMemberException refusal = refusals.get(i);
      if (refusal == null) {
        slot.start(invocation, caller).ifPresent(runs::add);
      } else if (caller != null) {
        caller.fail(refusal);
      }
    }
    queue.putBack();
    return runs;
  }

  private void noteSlots() {
    for (Pool pool : slots.pools) {
      queue.setSlots(pool.name, pool.size, pool.idle());
    }
  }

  /** Tells the queue how much work waits on other ranks. Any rank that has some makes an offer. */
  private void noteBacklogs(List<Offer> offers) {
    Map<Integer, long[]> byPoolAndRank = new HashMap<>();
    for (Offer offer : offers) {
      long[] byRank = byPoolAndRank.computeIfAbsent(offer.pool(), pool -> new long[ranks.size()]);
      int origin = offer.invocation().origin();
      byRank[origin] = origin == ranks.rank() ? 0 : offer.backlogNanos();
    }
    byPoolAndRank.forEach(
        (pool, byRank) ->
            queue.setBacklogElsewhere(slots.pools.get(pool).name, LongStream.of(byRank).sum()));
  }

  private void apply(int rank, Event event) {
    if (event instanceof Answered answered) {
      withNews(answered.slot()).answered(rank, answered.answer());
    } else if (event instanceof Ended ended) {
      withNews(ended.slot()).ended(rank, ended.usage());
    } else if (event instanceof Stuck stuck) {
      withNews(stuck.slot()).stuck(rank);
    } else if (event instanceof Wanted wanted) {
      slots.grow(slots.pools.get(wanted.pool()));
    } else if (event instanceof Linked linked) {
      slots.linked(slots.get(linked.slot()), linked.failure());
    }
  }

  private Slot withNews(int index) {
    Slot slot = slots.get(index);
    withNews.add(slot);
    return slot;
  }
}
