package io.nuvec.distributed.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.registry.GroupRegistry;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Objects;

/**
 * A rank that obeys one command for each line of its input, and answers each with one line. It uses
 * only the public API, so it also runs on the jars of a release.
 */
final class RankProgram {
  static final String ANSWER = "answer: ";

  private GroupRegistry registry;
  private Group group;

  public static void main(String[] arguments) {
    RankProgram rank = new RankProgram();
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(line -> System.out.println(ANSWER + rank.answer(List.of(line.split(" ")))));
  }

  private String answer(List<String> words) {
    try {
      return obey(words.get(0), words.subList(1, words.size()));
    } catch (PeerFailedException e) {
      return "PeerFailedException of rank " + e.rank() + ": " + e.getMessage();
    } catch (RuntimeException | AssertionError e) {
      return e.getClass().getSimpleName() + ": " + e.getMessage();
    }
  }

  private String obey(String command, List<String> arguments) {
    switch (command) {
      case "version" -> {
        return Objects.toString(Group.class.getPackage().getImplementationVersion());
      }
      case "configure" -> configure(arguments);
      case "init" -> {
        group = registry.init();
        return "generation " + group.generation() + " " + group.health();
      }
      case "sum" -> {
        int[] ones = {1};
        group.allSum(ones);
        return "sum " + ones[0];
      }
      case "close" -> close();
      default -> throw new IllegalArgumentException("there is no command " + command);
    }
    return "ok";
  }

  private void configure(List<String> settings) {
    close();
    GroupConfig.Builder builder = GroupConfig.builder().strict(true);
    for (String setting : settings) {
      String[] nameAndValue = setting.split("=", 2);
      builder.set(nameAndValue[0], nameAndValue[1]);
    }
    registry = new GroupRegistry(builder.build());
  }

  private void close() {
    if (registry != null) {
      registry.close();
    }
  }
}
