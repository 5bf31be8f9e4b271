package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.spring.template.Event.Answered;
import io.nuvec.distributed.spring.template.Event.Ended;
import io.nuvec.distributed.spring.template.Event.Leaving;
import io.nuvec.distributed.spring.template.Event.Linked;
import io.nuvec.distributed.spring.template.Event.Offer;
import io.nuvec.distributed.spring.template.Event.Stuck;
import io.nuvec.distributed.spring.template.Event.Wanted;
import io.nuvec.distributed.spring.template.Invocation.Results;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/**
 * How the ranks agree on invocations in wire version 2. A rank with news begins a round, which
 * wakes the others, and all gather everyone's {@link Event}s. So all know the same, and decide
 * alike with no further word: the offers that have waited longest get the free {@link Slot}s.
 *
 * <p>No listener makes calls on these links, and no round waits for a listener. So whatever one
 * does, the ranks can still tell each other. One thread at a time drives this: see {@link Baton}.
 */
final class Rounds {
  private static final Comparator<Offer> OLDEST_FIRST =
      Comparator.comparingLong(offer -> -offer.invocation().waitedNanos());

  private final Session session;
  private final Communicator side;
  private final TemplateGeneration generation;
  private final RequestQueue queue;
  private final Slots slots;
  private final LastStarts lastStarts;
  private final MessageGather gather;
  private final Set<Slot> withNews = new LinkedHashSet<>();
  private boolean aRankLeaves;
  private boolean over;

  Rounds(Session session, Slots slots, LastStarts lastStarts) {
    this.session = session;
    this.slots = slots;
    this.lastStarts = lastStarts;
    side = session.side();
    generation = session.generation();
    queue = session.queue();
    gather = new MessageGather(side);
    noteSlots();
  }

  boolean areOver() {
    return over || generation.isOver();
  }

  /**
   * Sleeps until there may be news, or has one round.
   *
   * @param starter gets each run that is to begin, with the name of its lane
   */
  void step(BiConsumer<SlotRun, String> starter) {
    generation.allowChangeIfIdle();
    List<Event> own = collect();
    if (own.isEmpty()) {
      if (!side.awaitActivity()) {
        return;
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
    // Before slots come free, or only the ranks that happened to offer could have them.
    if (!offers.isEmpty()) {
      start(aRankLeaves ? List.of() : offers, starter);
    }
    for (int rank = 0; rank < all.size(); rank++) {
      for (Event event : all.get(rank)) {
        apply(rank, event);
      }
    }
    withNews.forEach(slots::review);
    withNews.clear();
    noteSlots();
    if (aRankLeaves && !slots.anyAwaitsAnswers()) {
      // The leaver stays until every rank has its results, and has put its offers back.
      side.handle().barrier();
      over = true;
    }
  }

  private List<Event> collect() {
    List<Event> own = new ArrayList<>();
    session.outbox().drainTo(own);
    if (!aRankLeaves) {
      if (generation.isLeaving()) {
        own.add(new Leaving());
      } else if (generation.mayOffer()) {
        slots.pools().forEach(pool -> addOffers(pool, own));
      }
    }
    return own;
  }

  private void addOffers(Pool pool, List<Event> own) {
    addOffers(pool, pool.ready.size(), request -> true, own);
    addOffers(pool, pool.stuck.size(), request -> request.wanted() == Results.SETTLED, own);
    if (slots.canGrow(pool)) {
      int lacking = Math.min(queue.countWaiting(pool.lane) - pool.linking, pool.unlinked.size());
      own.addAll(Collections.nCopies(Math.max(0, lacking), new Wanted(pool.index)));
    }
  }

  private void addOffers(Pool pool, int most, Predicate<Request> suitable, List<Event> own) {
    for (int i = 0; i < most; i++) {
      Request request = generation.take(lane -> slots.serves(pool, lane), suitable);
      if (request == null) {
        return;
      }
      Invocation invocation = request.offer(side.rank(), System.nanoTime());
      own.add(new Offer(pool.index, queue.backlogNanos(pool.lane), invocation));
    }
  }

  private List<List<Event>> exchange(List<Event> own) {
    List<List<Event>> all = new ArrayList<>(side.size());
    try {
      for (Decoder message : gather.exchange(Events.encode(own))) {
        int rank = all.size();
        all.add(rank == side.rank() ? own : Events.decode(message, rank, side.size()));
      }
    } catch (ProtocolException e) {
      throw new UncheckedIOException(e);
    }
    return all;
  }

  private void start(List<Offer> offers, BiConsumer<SlotRun, String> starter) {
    noteBacklogs(offers);
    List<Slot> claimed = new ArrayList<>();
    List<Invocation> chosen = new ArrayList<>();
    for (Offer offer :
        offers.size() == 1 ? offers : offers.stream().sorted(OLDEST_FIRST).toList()) {
      Slot slot = slots.pools().get(offer.pool()).claim(offer.invocation());
      if (slot != null) {
        claimed.add(slot);
        chosen.add(offer.invocation().sharePayload(side));
      }
    }
    lastStarts.record(chosen);
    for (int i = 0; i < chosen.size(); i++) {
      Invocation invocation = chosen.get(i);
      Slot slot = claimed.get(i);
      Request caller = invocation.origin() == side.rank() ? queue.taken(invocation.id()) : null;
      SlotRun run = slot.start(invocation, caller);
      withNews.add(slot);
      if (run != null) {
        starter.accept(run, slot.pool.lane);
      }
    }
    queue.putBack();
  }

  private void noteSlots() {
    for (Pool pool : slots.pools()) {
      queue.setSlots(pool.lane, pool.size, pool.idle());
    }
  }

  /** Tells the queue what waits on other ranks, each of which offers whenever anything does. */
  private void noteBacklogs(List<Offer> offers) {
    Map<Integer, long[]> byPoolAndRank = new HashMap<>();
    for (Offer offer : offers) {
      long[] byRank = byPoolAndRank.computeIfAbsent(offer.pool(), pool -> new long[side.size()]);
      byRank[offer.invocation().origin()] = offer.backlogNanos();
    }
    byPoolAndRank.forEach(
        (index, byRank) -> {
          long elsewhere = -byRank[side.rank()];
          for (long nanos : byRank) {
            elsewhere += nanos;
          }
          queue.setBacklogElsewhere(slots.pools().get(index).lane, elsewhere);
        });
  }

  private void apply(int rank, Event event) {
    if (event instanceof Answered answered) {
      withNews(answered.slot()).answered(rank, answered.answer());
    } else if (event instanceof Ended ended) {
      withNews(ended.slot()).ended(rank, ended);
    } else if (event instanceof Stuck stuck) {
      withNews(stuck.slot()).stuck(rank);
    } else if (event instanceof Wanted wanted) {
      slots.grow(slots.pools().get(wanted.pool()));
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
