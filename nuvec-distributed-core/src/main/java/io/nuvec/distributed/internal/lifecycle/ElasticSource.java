package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.elastic.ElasticMember;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a cache's membership of an elastic group, and passes any other layout on. */
final class ElasticSource implements GenerationSource {
  private final GenerationSource fixedSize;
  private final Consumer<DistributedException> onDelay;

  // Guarded by this.
  private @Nullable ElasticMember member;
  private @Nullable String memberId;
  private boolean closed;

  ElasticSource(GenerationSource fixedSize, Consumer<DistributedException> onDelay) {
    this.fixedSize = fixedSize;
    this.onDelay = onDelay;
  }

  @Override
  public Communicator form(
      GroupConfig config, Layout layout, long previousGeneration, CallStatistics statistics) {
    if (!(layout instanceof ElasticLayout elastic)) {
      return fixedSize.form(config, layout, previousGeneration, statistics);
    }
    Optional<Communicator> group = member().flatMap(one -> one.nextGeneration(statistics, onDelay));
    while (group.isEmpty()) {
      group = joinAnew(config, elastic).nextGeneration(statistics, onDelay);
    }
    return group.get();
  }

  /** The latest membership, which may have ended. */
  synchronized Optional<ElasticMember> member() {
    return Optional.ofNullable(member);
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    member().ifPresent(ElasticMember::close);
    fixedSize.close();
  }

  /** After leaving, a process comes back as a newcomer under the same name. */
  private ElasticMember joinAnew(GroupConfig config, ElasticLayout layout) {
    // Returns once its port is free.
    member().ifPresent(ElasticMember::close);
    synchronized (this) {
      if (closed) {
        throw new GroupClosedException("the group registry is closed");
      }
      memberId = memberId == null ? layout.newMemberId() : memberId;
      member = new ElasticMember(ConfigAccess.of(config).settings(), layout, memberId);
      return member;
    }
  }
}
