package io.nuvec.example.jlama;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import com.github.tjake.jlama.util.JsonSupport;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** A model with seeded random weights, for trying this out with no download. It talks nonsense. */
record RandomLlama(int layers, int width, int hidden, int vocabulary) {
  static final RandomLlama SMALL = new RandomLlama(2, 256, 512, 512);

  private static final int HEADS = 8;
  private static final int KEY_VALUE_HEADS = 4;

  public static void main(String[] arguments) throws IOException {
    SMALL.writeTo(Path.of(arguments[0]), 1);
  }

  /** Replaces no file. */
  void writeTo(Path folder, long seed) throws IOException {
    Files.createDirectories(folder);
    writeJson(folder.resolve("config.json"), config());
    writeJson(
        folder.resolve("tokenizer.json"),
        Map.of(
            "model",
            Map.of("type", "BPE", "unk_token", "?", "vocab", tokens(), "merges", List.of())));
    try (OutputStream file =
        Files.newOutputStream(folder.resolve("model.safetensors"), CREATE_NEW)) {
      writeWeights(file, new SplittableRandom(seed));
    }
  }

  private Map<String, Object> config() {
    Map<String, Object> config = new LinkedHashMap<>();
    config.put("model_type", "llama");
    config.put("max_position_embeddings", 1024);
    config.put("hidden_size", width);
    config.put("intermediate_size", hidden);
    config.put("num_attention_heads", HEADS);
    config.put("num_key_value_heads", KEY_VALUE_HEADS);
    config.put("num_hidden_layers", layers);
    config.put("rms_norm_eps", 1e-5);
    config.put("vocab_size", vocabulary);
    config.put("bos_token_id", 0);
    config.put("eos_token_id", List.of());
    config.put("hidden_act", "silu");
    return config;
  }

  /** Printable ASCII, and then numbers in brackets. */
  private Map<String, Integer> tokens() {
    Map<String, Integer> tokens = new LinkedHashMap<>();
    for (int id = 0; id < vocabulary; id++) {
      tokens.put(id >= ' ' && id <= '~' ? Character.toString(id) : "[" + id + "]", id);
    }
    return tokens;
  }

  private Map<String, int[]> shapes() {
    int keyWidth = width / HEADS * KEY_VALUE_HEADS;
    Map<String, int[]> shapes = new LinkedHashMap<>();
    shapes.put("model.embed_tokens.weight", new int[] {vocabulary, width});
    for (int i = 0; i < layers; i++) {
      String layer = "model.layers." + i;
      shapes.put(layer + ".input_layernorm.weight", new int[] {width});
      shapes.put(layer + ".self_attn.q_proj.weight", new int[] {width, width});
      shapes.put(layer + ".self_attn.k_proj.weight", new int[] {keyWidth, width});
      shapes.put(layer + ".self_attn.v_proj.weight", new int[] {keyWidth, width});
      shapes.put(layer + ".self_attn.o_proj.weight", new int[] {width, width});
      shapes.put(layer + ".post_attention_layernorm.weight", new int[] {width});
      shapes.put(layer + ".mlp.gate_proj.weight", new int[] {hidden, width});
      shapes.put(layer + ".mlp.up_proj.weight", new int[] {hidden, width});
      shapes.put(layer + ".mlp.down_proj.weight", new int[] {width, hidden});
    }
    shapes.put("model.norm.weight", new int[] {width});
    shapes.put("lm_head.weight", new int[] {vocabulary, width});
    return shapes;
  }

  /** In the safetensors format: a header's length, the header in JSON, and the tensors. */
  private void writeWeights(OutputStream file, SplittableRandom random) throws IOException {
    Map<String, Object> header = new LinkedHashMap<>();
    long offset = 0;
    for (Map.Entry<String, int[]> tensor : shapes().entrySet()) {
      long end = offset + bytesOf(tensor.getValue());
      header.put(
          tensor.getKey(),
          Map.of("dtype", "F32", "shape", tensor.getValue(), "data_offsets", List.of(offset, end)));
      offset = end;
    }
    String json = JsonSupport.om.writeValueAsString(header);
    byte[] padded = (json + " ".repeat(-(json.length() + Long.BYTES) & 63)).getBytes(UTF_8);
    file.write(ByteBuffer.allocate(Long.BYTES).order(LITTLE_ENDIAN).putLong(padded.length).array());
    file.write(padded);
    for (int[] shape : shapes().values()) {
      // Each product keeps the size of its input, so that every layer has a say in the result.
      double mean = shape.length == 1 ? 1 : 0;
      double spread = shape.length == 1 ? 0.1 : Math.sqrt(3.0 / shape[1]);
      ByteBuffer values = ByteBuffer.allocate(bytesOf(shape)).order(LITTLE_ENDIAN);
      while (values.hasRemaining()) {
        values.putFloat((float) (mean + random.nextDouble(-spread, spread)));
      }
      file.write(values.array());
    }
  }

  private static int bytesOf(int[] shape) {
    return Float.BYTES * shape[0] * (shape.length == 1 ? 1 : shape[1]);
  }

  private static void writeJson(Path file, Object value) throws IOException {
    Files.write(file, JsonSupport.om.writeValueAsBytes(value), CREATE_NEW);
  }
}
