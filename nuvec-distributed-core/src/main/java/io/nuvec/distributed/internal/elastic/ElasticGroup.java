package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.collective.CallDescriptor;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.Decorators;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.group.SideGroup;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One generation of an elastic group, as its users see it. Closing it leaves the group. */
public final class ElasticGroup implements FormedGroup {
  private final ElasticMember member;
  private final Generation generation;
  private final ConnectedGroup group;
  private final Succession succession;

  ElasticGroup(
      ElasticMember member, Generation generation, ConnectedGroup group, Duration callTimeout) {
    this.member = member;
    this.generation = generation;
    this.group = group;
    succession = new Succession(generation, group, callTimeout);
    group.nameMembers(
        generation.members().stream()
            .map(peer -> Member.of(peer.memberId(), peer.address().toString()))
            .toList());
  }

  /** What outlives this generation. */
  public ElasticMember member() {
    return member;
  }

  @Override
  public int rank() {
    return group.rank();
  }

  @Override
  public int size() {
    return group.size();
  }

  @Override
  public long generation() {
    return group.generation();
  }

  @Override
  public List<Member> members() {
    return group.members();
  }

  @Override
  public Group current(Duration wait) {
    return this;
  }

  @Override
  public CallDescriptor enter(Operation operation) {
    return group.enter(operation);
  }

  @Override
  public void run(CallDescriptor call) {
    group.run(call);
  }

  @Override
  public CompletableFuture<Void> submit(Consumer<Group> calls) {
    return group.submit(calls, this);
  }

  @Override
  public boolean isServedByThisThread() {
    return group.isServedByThisThread();
  }

  @Override
  public void awaitEndOfSubmittedCall() {
    group.awaitEndOfSubmittedCall();
  }

  @Override
  public void abort(Throwable cause) {
    group.abort(cause);
  }

  @Override
  public GroupHealth health() {
    Decorators.reached(this);
    GroupHealth health = group.health();
    Map<String, String> details = new LinkedHashMap<>(health.details());
    if (health.isUp()) {
      details.putAll(member.details(/* works= */ true));
    }
    return health.withDetails(details);
  }

  @Override
  public boolean isSuperseded() {
    return group.endedInOrder();
  }

  @Override
  public Runnable deferChange(Runnable onPending) {
    return succession.defer(onPending);
  }

  @Override
  public void whenDown(Runnable action) {
    group.whenDown(action);
  }

  @Override
  public void whenReleased(Runnable action) {
    group.whenReleased(action);
  }

  @Override
  public List<String> recentCalls() {
    return group.recentCalls();
  }

  @Override
  public int wireVersion() {
    return group.wireVersion();
  }

  @Override
  public boolean canOpenSide() {
    return group.canOpenSide();
  }

  @Override
  public SideGroup openSide() {
    return group.openSide();
  }

  @Override
  public SideGroup openSide(long id, List<Integer> ranks) {
    return group.openSide(id, ranks);
  }

  @Override
  public void evict() {
    group.evict();
    member.handedBack(this);
  }

  /** One that is down may be closed on the way to the next, which must not cost the place. */
  @Override
  public void close() {
    if (isUp()) {
      member.close();
    }
    group.close();
    member.handedBack(this);
  }

  @Override
  public String toString() {
    return group.toString();
  }

  boolean isUp() {
    return group.isUp();
  }

  ConnectedGroup links() {
    return group;
  }

  Succession succession() {
    return succession;
  }

  /** The member that is blamed for the end, or that left. */
  @Nullable Peer culprit() {
    return group.health().cause().orElse(null) instanceof PeerFailedException failure
        ? generation.members().get(failure.rank())
        : null;
  }
}
