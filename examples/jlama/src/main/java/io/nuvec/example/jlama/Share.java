package io.nuvec.example.jlama;

import com.github.tjake.jlama.model.DistributedContext;
import com.github.tjake.jlama.model.llama.LlamaConfig;
import com.github.tjake.jlama.safetensors.Config;
import com.github.tjake.jlama.safetensors.DType;
import com.github.tjake.jlama.util.JsonSupport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** One rank's share of a model. Jlama cuts any model as it is told, also where that is wrong. */
final class Share {
  /** Jlama's kernels, and its quantized weights, go in blocks of this many columns. */
  private static final int BLOCK = 32;

  /** On 8-bit activations they take up to 16 blocks at a time. */
  private static final int QUANTIZED_RUN = 16 * BLOCK;

  private Share() {}

  static Config of(Path folder, int rank, int ranks) throws IOException {
    Path file = folder.resolve("config.json");
    if (!Files.isRegularFile(file)) {
      throw new IllegalArgumentException(folder + " is no model's folder: it has no config.json");
    }
    String type = JsonSupport.om.readTree(file.toFile()).path("model_type").asText();
    if (!type.equals("llama")) {
      throw new IllegalArgumentException(
          "the model_type in %s is '%s', not 'llama'".formatted(file, type));
    }
    Config config = JsonSupport.om.readValue(file.toFile(), LlamaConfig.class);
    List<Integer> possible =
        IntStream.rangeClosed(1, config.numberOfKeyValueHeads)
            .filter(n -> divides(config, n))
            .boxed()
            .toList();
    if (!possible.contains(ranks)) {
      throw new IllegalArgumentException(
          "%d ranks cannot share this model's heads and columns equally. Use one of %s."
              .formatted(ranks, possible));
    }
    config.setDistributedContext(
        DistributedContext.builder(config).setModelShard(rank).setNumModelShards(ranks).build());
    return config;
  }

  /** For a model with quantized weights. Jlama runs any other in its own type. */
  static DType activationType(Config share) {
    DistributedContext cut = share.dctx();
    return cut.attentionSegmentLength % QUANTIZED_RUN == 0
            && cut.hiddenSegmentLength % QUANTIZED_RUN == 0
        ? DType.I8
        : DType.F32;
  }

  private static boolean divides(Config config, int ranks) {
    return ranks == 1
        || (config.numberOfKeyValueHeads % ranks == 0
            && config.attentionLength % (ranks * BLOCK) == 0
            && config.hiddenLength % (ranks * BLOCK) == 0);
  }
}
