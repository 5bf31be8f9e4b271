package io.nuvec.distributed.spring.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.NuvecDistributedAutoConfiguration;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * An application that obeys one command for each line of its input, and answers each with one line.
 * It uses only the release's public API, so it runs on either class path.
 */
final class TemplateProgram {
  static final String ANSWER = "answer: ";

  private ConfigurableApplicationContext context;

  public static void main(String[] arguments) {
    TemplateProgram program = new TemplateProgram();
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(line -> System.out.println(ANSWER + program.answer(line.split(" ", -1))));
  }

  private Object answer(String[] words) {
    try {
      return words[0].equals("start")
          ? start(Arrays.copyOfRange(words, 1, words.length))
          : invoke(words[0], Integer.parseInt(words[1]));
    } catch (ListenerFailedException e) {
      return "ListenerFailedException of rank " + e.rank() + ": " + e.getMessage();
    } catch (RuntimeException e) {
      return e.getClass().getSimpleName() + ": " + e.getMessage();
    }
  }

  private Object start(String[] settings) {
    if (context != null) {
      context.close();
    }
    context =
        new SpringApplicationBuilder(Listening.class).web(WebApplicationType.NONE).run(settings);
    return "size " + context.getBean(Group.class).size();
  }

  private Object invoke(String listener, int number) {
    GroupOperations template = context.getBean(GroupTemplate.class);
    return switch (listener) {
      case "sum" -> template.invokeAll("sum", number, int.class);
      case "length" -> template.invokeAll("length", new byte[number], int.class);
      case "scale" -> {
        List<float[]> all = template.invokeAll("scale", new float[] {number, 0.5f}, float[].class);
        yield Arrays.deepToString(all.toArray());
      }
      case "stall" ->
          template.withTimeout(Duration.ofMillis(500)).invoke("stall", number, int.class);
      default -> template.invoke(listener, number, int.class);
    };
  }

  @ImportAutoConfiguration({
    NuvecDistributedAutoConfiguration.class,
    GroupTemplateAutoConfiguration.class
  })
  static class Listening {
    // The release ignores the concurrency, and a newer rank must fall back to the common order.
    @GroupListener(value = "sum", concurrency = 4)
    int sum(int value, Group group) {
      int[] sum = {value + group.rank()};
      group.allSum(sum);
      return sum[0];
    }

    @GroupListener("length")
    int length(byte[] request, Group group) {
      return group.allGatherBytes(request).stream().mapToInt(bytes -> bytes.length).sum();
    }

    @GroupListener("scale")
    float[] scale(float[] request, Group group) {
      return new float[] {request[0] * group.rank(), request[1]};
    }

    @GroupListener("throw")
    int throwOn(int rank, Group group) {
      if (group.rank() == rank) {
        throw new IllegalStateException("as asked");
      }
      return sum(0, group);
    }

    @GroupListener("throw-without-calls")
    int throwWithoutCallsOn(int rank, Group group) {
      return group.rank() == rank ? throwOn(rank, group) : 0;
    }

    @GroupListener("stall")
    int stallOn(int rank, Group group) throws InterruptedException {
      Thread.sleep(group.rank() == rank ? 60_000 : 0);
      return 0;
    }

    @GroupListener("differ")
    int gatherOnlyOn(int rank, Group group) {
      return group.rank() == rank ? length(new byte[1], group) : 0;
    }
  }
}
