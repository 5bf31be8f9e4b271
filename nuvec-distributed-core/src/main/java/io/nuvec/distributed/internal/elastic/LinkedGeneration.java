package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Membership;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One generation of an elastic group, with its communicator. */
public final class LinkedGeneration implements Membership {
  private final ElasticMember member;
  private final Generation generation;
  private final Communicator communicator;
  private final Succession succession;

  LinkedGeneration(
      ElasticMember member,
      Generation generation,
      Communicator communicator,
      Duration callTimeout) {
    this.member = member;
    this.generation = generation;
    this.communicator = communicator;
    succession = new Succession(generation, communicator, callTimeout);
    communicator.belongTo(
        this,
        generation.members().stream()
            .map(peer -> Member.of(peer.memberId(), peer.address().toString()))
            .toList());
  }

  /** What outlives this generation. */
  public ElasticMember member() {
    return member;
  }

  @Override
  public Map<String, String> details() {
    return member.details(/* works= */ true);
  }

  @Override
  public Runnable deferChange(Runnable onPending) {
    return succession.defer(onPending);
  }

  @Override
  public void leave() {
    member.close();
  }

  @Override
  public void handedBack() {
    member.handedBack(this);
  }

  boolean isUp() {
    return communicator.isUp();
  }

  Communicator communicator() {
    return communicator;
  }

  Succession succession() {
    return succession;
  }

  /** The member that is blamed for the end, or that left. */
  @Nullable Peer culprit() {
    return communicator.health().cause().orElse(null) instanceof PeerFailedException failure
        ? generation.members().get(failure.rank())
        : null;
  }
}
