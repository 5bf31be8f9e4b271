package io.nuvec.distributed;

import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a rank knew of its group at one moment. Immutable. */
public final class GroupHealth {
  private final @Nullable DistributedException cause;
  private final List<Peer> peers;
  private final Map<Integer, Duration> silences;
  private final Map<String, String> details;

  private GroupHealth(
      @Nullable DistributedException cause,
      List<Peer> peers,
      Map<Integer, Duration> silences,
      Map<String, String> details) {
    this.cause = cause;
    this.peers = List.copyOf(peers);
    this.silences = Map.copyOf(silences);
    this.details = Collections.unmodifiableMap(new LinkedHashMap<>(details));
  }

  /** A working group, with no peers or details. */
  public static GroupHealth up() {
    return new GroupHealth(null, List.of(), Map.of(), Map.of());
  }

  /** A group that is down, with no peers or details. */
  public static GroupHealth down(DistributedException cause) {
    return new GroupHealth(cause, List.of(), Map.of(), Map.of());
  }

  /** A copy with these peers. */
  public GroupHealth withPeers(List<Peer> peers) {
    return new GroupHealth(cause, peers, silences, details);
  }

  /** A copy with these values of {@link #silenceOf}, by rank. */
  public GroupHealth withSilences(Map<Integer, Duration> silences) {
    return new GroupHealth(cause, peers, silences, details);
  }

  /** A copy with these details. */
  public GroupHealth withDetails(Map<String, String> details) {
    return new GroupHealth(cause, peers, silences, details);
  }

  /** Whether the group can take calls. */
  public boolean isUp() {
    return cause == null;
  }

  /** Why the group is down; empty while it is up. */
  public Optional<DistributedException> cause() {
    return Optional.ofNullable(cause);
  }

  /** Every other rank, in order. */
  public List<Peer> peers() {
    return peers;
  }

  /**
   * How long nothing has come from that rank, not even a heartbeat. Empty once the group is down,
   * on MLX's wire, and for a rank that has no connection to this one.
   */
  public Optional<Duration> silenceOf(int rank) {
    return Optional.ofNullable(silences.get(rank));
  }

  /**
   * Facts for people to read: {@code backend}, {@code wire}, {@code topology}, the number of {@code
   * hosts} if there are several and, for JACCL, {@code devices}. {@code silent} names the peers
   * whose heartbeats are overdue. Later releases may add keys.
   */
  public Map<String, String> details() {
    return details;
  }

  @Override
  public String toString() {
    return (cause == null ? "UP " : "DOWN (" + cause.getMessage() + ") ") + details;
  }

  /**
   * Another rank, as this one sees it.
   *
   * @param rank its rank
   * @param state what is known of it
   * @param transport what carries data to it: {@code tcp}, {@code shm} or {@code verbs}, with
   *     {@code +aes-gcm} if encrypted, or {@code none} where there is no direct link
   */
  public record Peer(int rank, PeerState state, String transport) {}

  /** What is known of another rank. */
  public enum PeerState {
    /** In the group. */
    UP,
    /** Blamed for the group's failure. */
    FAILED,
    /** It closed its group in good order. */
    LEFT,
    /** The group is down for another reason, or the wire says nothing of this rank. */
    UNKNOWN,
    /** Still in the group, but its heartbeats are overdue: it may be paused, frozen or cut off. */
    SILENT
  }
}
