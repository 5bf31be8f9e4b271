package io.nuvec.distributed.state;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * State of which every member holds a copy, and which advances in steps that all take together. It
 * comes through deaths and joins as if there were none, and with a checkpoint through the death of
 * all.
 *
 * <pre>{@code
 * ReplicatedState state = ReplicatedState.builder().add("weights", TypedBuffer.of(weights)).build();
 * state.run(group, 1000, step -> {
 *   float[] gradient = gradientOf(weights, step.share(samples, 64));
 *   step.group().allSum(gradient);
 *   return () -> descend(weights, gradient);
 * });
 * }</pre>
 *
 * <p>Any thread may call {@link #step}, {@link #heals} and {@link #checkpointAge}.
 */
public final class ReplicatedState {
  private final Copy copy;
  private final @Nullable Checkpoints checkpoints;
  private final StepLoop loop;
  private final AtomicBoolean running = new AtomicBoolean();

  private ReplicatedState(Builder builder) {
    copy = new Copy(List.copyOf(builder.parts.values()), builder.seed);
    checkpoints =
        builder.folder == null ? null : new Checkpoints(builder.folder, builder.everySteps, copy);
    loop = new StepLoop(copy, checkpoints);
  }

  /** A builder with no parts, the seed 0 and no checkpoints. */
  public static Builder builder() {
    return new Builder();
  }

  /** How many steps have been applied. It is 0 while the state is being overwritten. */
  public long step() {
    return copy.step();
  }

  /** How often this member has taken its state from another. */
  public long heals() {
    return copy.heals();
  }

  /** The age of the newest checkpoint in the folder, whoever wrote it. It lists the folder. */
  public Optional<Duration> checkpointAge() {
    return checkpoints == null ? Optional.empty() : checkpoints.age();
  }

  /**
   * Takes steps until all members have applied {@code steps} of them. Every member calls it. It
   * first brings all to the furthest copy or checkpoint, and again after each change of the group,
   * for which it waits as long as it takes. A member that is past {@code steps} returns at once.
   *
   * <p>The function's own exception aborts the generation. It is thrown as it is if unchecked, and
   * else as the cause of a {@link java.util.concurrent.CompletionException}.
   *
   * @param group a group that forms again, such as Spring's bean or that of {@code
   *     Distributed.connect}. With a handle on one generation, that one's failure is thrown.
   * @throws IllegalStateException if the parts or the seed differ from another member's or a
   *     checkpoint's, the copies have drifted apart, a part cannot be saved or loaded, no whole
   *     copy is left, or another thread is in this method
   * @throws io.nuvec.distributed.DistributedException if forming again cannot mend it
   */
  public void run(Group group, long steps, StepFunction function) {
    Objects.requireNonNull(group, "group");
    Objects.requireNonNull(function, "function");
    if (steps < 0) {
      throw new IllegalArgumentException("steps is " + steps + ". Give 0 or more.");
    }
    if (!running.compareAndSet(false, true)) {
      throw new IllegalStateException(
          "this state is already in run, which goes on by itself when the group changes."
              + " Call it again only once it has returned.");
    }
    try {
      loop.run(group, steps, function);
    } finally {
      running.set(false);
    }
  }

  /** Names the parts of the state. All members must give the same parts and seed, in any order. */
  public static final class Builder {
    private final SortedMap<String, Part> parts = new TreeMap<>();
    private long seed;
    private @Nullable Path folder;
    private long everySteps;

    private Builder() {}

    /**
     * Adds a buffer, which is read and overwritten in place.
     *
     * @throws IllegalArgumentException if the name is empty or taken, or the buffer is read-only
     */
    public Builder add(String name, TypedBuffer buffer) {
      return add(new BufferPart(name, Objects.requireNonNull(buffer, "buffer")).requireWritable());
    }

    /**
     * Adds a part that saves and loads itself.
     *
     * @throws IllegalArgumentException if the name is empty or taken
     */
    public Builder add(String name, StatePart part) {
      return add(new StreamPart(name, Objects.requireNonNull(part, "part")));
    }

    private Builder add(Part part) {
      String name = Objects.requireNonNull(part.name(), "name");
      if (name.isEmpty() || name.equals(CheckpointHeader.METADATA) || parts.containsKey(name)) {
        throw new IllegalArgumentException(
            "the name '%s' is empty or taken. Give each part a name of its own.".formatted(name));
      }
      parts.put(name, part);
      return this;
    }

    /** Sets the seed of the shuffles in {@link Step#share}. */
    public Builder seed(long seed) {
      this.seed = seed;
      return this;
    }

    /**
     * Writes a safetensors file at this interval and when a run ends, and resumes from the folder.
     * Members may share it or each have their own. It is created if it is missing.
     *
     * @throws IllegalArgumentException unless {@code everySteps} is 1 or more
     */
    public Builder checkpoint(Path folder, long everySteps) {
      if (everySteps < 1) {
        throw new IllegalArgumentException("everySteps is " + everySteps + ". Give 1 or more.");
      }
      this.folder = Objects.requireNonNull(folder, "folder");
      this.everySteps = everySteps;
      return this;
    }

    /**
     * The state, at step 0. With checkpoints, it takes direct memory for a copy of the buffers.
     *
     * @throws IllegalStateException if no part was added
     */
    public ReplicatedState build() {
      if (parts.isEmpty()) {
        throw new IllegalStateException("the state has no parts. Add all that a step changes.");
      }
      return new ReplicatedState(this);
    }
  }
}
