package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupStatus;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.engine.Operation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link GroupHandle} the communicator for each call. It is one {@link Communicator}, or
 * follows the generations, or is a listener's. The other methods are as in {@link Group}.
 */
public interface HandleSource {
  /** Admits this thread to a communicator. Unless this throws, {@link #left} follows. */
  Calls enter(Operation operation);

  /** The call has left that communicator, and ends with this failure of the group, if any. */
  default void left(Communicator communicator, @Nullable DistributedException failure) {}

  CompletableFuture<Void> submit(Consumer<Group> calls);

  void abort(Throwable cause);

  int rank();

  int size();

  List<Member> members();

  long generation();

  Group current(Duration wait);

  GroupHealth health();

  GroupStatus status();

  void close();
}
