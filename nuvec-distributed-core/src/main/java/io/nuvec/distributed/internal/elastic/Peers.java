package io.nuvec.distributed.internal.elastic;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** What this process has lately heard from the others, and for how long it has asked in vain. */
final class Peers {
  private final Rules rules;
  private final Map<Contact, Long> lastPongs = new HashMap<>();
  private final Map<Contact, Silence> silences = new HashMap<>();
  private final Map<Contact, Long> lastLargePacketLosses = new HashMap<>();
  private long now;

  Peers(Rules rules) {
    this.rules = rules;
  }

  /** Sets the time, and forgets what is too old to matter. */
  void at(long time) {
    now = time;
    long longAgo = now - rules.timeout() - 2 * rules.patience();
    lastPongs.values().removeIf(at -> now - at >= rules.patience());
    silences.values().removeIf(silence -> silence.lastAskedAt() < longAgo);
    lastLargePacketLosses.values().removeIf(at -> at < longAgo);
  }

  void asked(Contact peer) {
    Silence earlier = silences.get(peer);
    silences.put(peer, new Silence(earlier == null ? now : earlier.since(), now));
  }

  /** Something has come from it, so it is not paused, whether or not it hears this process. */
  void runs(Contact peer) {
    silences.remove(peer);
  }

  void answered(Contact peer) {
    lastPongs.put(peer, now);
  }

  /** It is blamed for the end of a generation, so it has had its time to answer. */
  void blame(Contact peer) {
    lastPongs.remove(peer);
    silences.put(peer, new Silence(now - rules.timeout(), now));
  }

  void gone(Contact peer) {
    lastPongs.remove(peer);
    silences.remove(peer);
  }

  void forgetSilences() {
    silences.clear();
  }

  void lostLargePackets(Contact peer) {
    lastLargePacketLosses.put(peer, now);
  }

  boolean losesLargePackets(Contact peer) {
    return lastLargePacketLosses.containsKey(peer);
  }

  /** Whether it has lately answered this process. */
  boolean answers(Contact peer) {
    return lastPongs.containsKey(peer);
  }

  boolean isOverdue(Contact peer) {
    return silence(peer) >= rules.timeout();
  }

  /**
   * Whether some of these are silent, but may yet answer within the timeout. Once one is overdue,
   * those that are silent with it are taken to be behind the same fault.
   */
  boolean mayBePaused(Collection<Contact> peers) {
    long longest = peers.stream().mapToLong(this::silence).max().orElse(0);
    return longest >= rules.patience() - 2 * rules.retry() && longest < rules.timeout();
  }

  private long silence(Contact peer) {
    Silence silence = silences.get(peer);
    return silence == null ? 0 : now - silence.since();
  }

  private record Silence(long since, long lastAskedAt) {}
}
