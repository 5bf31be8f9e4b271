package io.nuvec.example.jlama;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.tjake.jlama.safetensors.prompt.PromptContext;
import com.github.tjake.jlama.util.PhysicalCoreExecutor;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** One rank. Rank 0's prompt counts, and it prints the tokens as they come. */
@Command(name = "run", mixinStandardHelpOptions = true, showDefaultValues = true)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class Generate implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "MODEL", description = "A Llama model's folder.")
  private Path folder;

  @Parameters(
      index = "1",
      paramLabel = "PROMPT",
      description = "A question, or text to go on with.")
  private String prompt;

  @Option(names = "--tokens", description = "The most to generate.")
  private int tokens = 256;

  @Option(names = "--temperature", description = "At 0, the likeliest token is always taken.")
  private float temperature;

  @Option(names = "--threads", description = "Of each rank.")
  private int threads = Integer.getInteger("threads", Runtime.getRuntime().availableProcessors());

  @Option(names = "--runs", description = "Times to generate, for timing a warm JVM.")
  private int runs = 1;

  public static void main(String[] arguments) {
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "warn");
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.com.github.tjake", "error");
    System.exit(
        new CommandLine(new Generate())
            .setExpandAtFiles(false)
            .setExecutionExceptionHandler(
                (failure, command, _) -> {
                  command.getErr().println(failure);
                  return 1;
                })
            .execute(arguments));
  }

  @Override
  public Integer call() throws IOException {
    if (tokens < 1 || threads < 1 || !(temperature >= 0)) {
      throw new IllegalArgumentException(
          "--tokens and --threads must be positive, and --temperature not negative");
    }
    useThreads(threads);
    try (Group group = Distributed.init();
        ShardedLlama model = ShardedLlama.load(group, folder)) {
      PromptContext context = agreeOnRequest(group, model);
      for (int run = 0; run < runs; run++) {
        // On Jlama's own threads, so that it need not hand each product over to them.
        PhysicalCoreExecutor.instance
            .get()
            .execute(() -> generate(model, context, group.rank() == 0));
      }
    }
    return 0;
  }

  /** With a pool of one, Jlama multiplies row by row. So it gets two, of which one sleeps. */
  private static void useThreads(int count) {
    PhysicalCoreExecutor.overrideThreadCount(Math.max(2, count));
    if (count == 1) {
      Semaphore never = new Semaphore(0);
      Thread.ofPlatform()
          .daemon()
          .start(() -> PhysicalCoreExecutor.instance.get().execute(never::acquireUninterruptibly));
    }
  }

  private PromptContext agreeOnRequest(Group group, ShardedLlama model) {
    double[] options = {tokens, temperature, runs};
    group.broadcast(TypedBuffer.of(options), 0);
    tokens = (int) options[0];
    temperature = (float) options[1];
    runs = (int) options[2];
    String text = new String(group.broadcastBytes(prompt.getBytes(UTF_8), 0), UTF_8);
    return model
        .promptSupport()
        .map(chat -> chat.builder().addUserMessage(text).build())
        .orElseGet(() -> PromptContext.of(text));
  }

  private void generate(ShardedLlama model, PromptContext context, boolean prints) {
    // Jlama's limit counts the prompt's tokens, but not the last one generated.
    long limit = model.encodePrompt(context).length + (tokens - 1L);
    Speed speed = new Speed(model);
    model.generate(
        UUID.randomUUID(),
        context,
        temperature,
        (int) Math.min(limit, model.getConfig().contextLength),
        (token, _) -> {
          speed.countToken();
          if (prints) {
            System.out.print(token);
            System.out.flush();
          }
        });
    if (prints) {
      System.out.println();
      System.err.println(speed);
    }
  }
}
