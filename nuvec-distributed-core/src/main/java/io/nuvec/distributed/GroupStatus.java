package io.nuvec.distributed;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * How far each member has come, as one rank has last heard.
 *
 * @param members in rank order
 * @param straggler the member that the others have lately waited for, if one stands out. Either it
 *     has spent clearly the most time between collectives for some seconds, or all others stand
 *     still in a call. Empty while the group is down, and on MLX's wire.
 */
public record GroupStatus(List<MemberStatus> members, Optional<Member> straggler) {
  /** Copies the list. */
  public GroupStatus {
    members = List.copyOf(members);
  }

  /** The status of members of which nothing has been heard. */
  public static GroupStatus of(List<Member> members) {
    return new GroupStatus(
        IntStream.range(0, members.size())
            .mapToObj(
                rank ->
                    new MemberStatus(rank, members.get(rank), Duration.ZERO, 0, Optional.empty()))
            .toList(),
        Optional.empty());
  }

  /**
   * One member. On MLX's wire, only this rank's own calls are known.
   *
   * @param rank its rank
   * @param member its id, version and address
   * @param silence how long nothing has come from it. For a member that has no connection to this
   *     rank, it is zero until another finds its heartbeats overdue.
   * @param collectives how many it has begun
   * @param call the last that it has begun, such as {@code call 41, allSum(float32 x 12)}
   */
  public record MemberStatus(
      int rank, Member member, Duration silence, long collectives, Optional<String> call) {}
}
