package io.nuvec.example.jlama;

import com.github.tjake.jlama.math.VectorMath;
import com.github.tjake.jlama.model.llama.LlamaModel;
import com.github.tjake.jlama.model.llama.LlamaTokenizer;
import com.github.tjake.jlama.safetensors.Config;
import com.github.tjake.jlama.safetensors.SafeTensorSupport;
import com.github.tjake.jlama.tensor.AbstractTensor;
import com.github.tjake.jlama.tensor.KvBufferCache.KvBuffer;
import com.github.tjake.jlama.tensor.operations.TensorOperationsProvider;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A Llama of which each rank holds a share of every layer. Twice a layer, the ranks sum their
 * partial results. All ranks call {@code generate} with the same prompt, and get the same tokens.
 */
final class ShardedLlama extends LlamaModel {
  private final Group group;
  private long nanosInCalls;

  private ShardedLlama(Group group, Path folder, Config share) {
    super(
        share,
        SafeTensorSupport.loadWeights(folder.toFile()),
        new LlamaTokenizer(folder),
        com.github.tjake.jlama.safetensors.DType.F32,
        Share.activationType(share),
        Optional.empty());
    this.group = group;
  }

  /** A collective. Each rank needs the same folder, in Hugging Face's layout. */
  static ShardedLlama load(Group group, Path folder) throws IOException {
    ShardedLlama model =
        new ShardedLlama(group, folder, Share.of(folder, group.rank(), group.size()));
    // Shares of two different models would add up to nonsense. This small tensor tells them apart.
    group.requireSame(List.of(view(model.weights.load("model.norm.weight"), DType.UINT8)));
    return model;
  }

  /** The time in the group's calls so far, waiting for other ranks included. */
  long nanosInCalls() {
    return nanosInCalls;
  }

  @Override
  public AbstractTensor batchForward(int[] tokens, int position, KvBuffer cache) {
    return batchForward(tokens, position, cache, Optional.of(this::sum));
  }

  @Override
  protected AbstractTensor forward(int token, int position, KvBuffer cache) {
    return forward(token, position, cache, Optional.of(this::sum));
  }

  /**
   * Each rank scores its share of the vocabulary, and the best of all wins. With Gumbel noise on
   * the scores that is a draw from the softmax, so the logits need not travel.
   */
  @Override
  public int sample(AbstractTensor output, float temperature, float unused, AbstractTensor logits) {
    int first = (int) ((long) c.vocabularySize * group.rank() / group.size());
    int end = (int) ((long) c.vocabularySize * (group.rank() + 1) / group.size());
    try (AbstractTensor state = sampleOutput.getOutputLayerNorm().forward(output)) {
      AbstractTensor head = sampleOutput.getOutputLogitsWeights();
      VectorMath.pchunk(
          first,
          end - first,
          (start, count) ->
              TensorOperationsProvider.get()
                  .dotProductChunk(logits, state, head, 0, c.embeddingLength, start, count));
    }
    long[] best = {Long.MIN_VALUE};
    for (int token = first; token < end; token++) {
      float noise = temperature == 0 ? 0 : temperature * gumbel();
      best[0] = Math.max(best[0], ranked(logits.get(0, token) + noise, token));
    }
    timed(() -> group.allMax(TypedBuffer.of(best)));
    return ~(int) best[0];
  }

  private void sum(List<AbstractTensor> partialResults) {
    for (AbstractTensor tensor : partialResults) {
      timed(() -> group.allSum(view(tensor, DType.FLOAT32)));
    }
  }

  private void timed(Runnable call) {
    long start = System.nanoTime();
    call.run();
    nanosInCalls += System.nanoTime() - start;
  }

  private static TypedBuffer view(AbstractTensor tensor, DType type) {
    return TypedBuffer.wrapSegment(tensor.getMemorySegment(), type);
  }

  private static float gumbel() {
    return (float) -Math.log(ThreadLocalRandom.current().nextExponential());
  }

  /** Orders as the score does, and in a tie prefers the lower token, as Jlama does. */
  private static long ranked(float score, int token) {
    int bits = Float.floatToIntBits(score);
    long ordered = bits ^ ((bits >> 31) & Integer.MAX_VALUE);
    return (ordered << Integer.SIZE) | Integer.toUnsignedLong(~token);
  }
}
