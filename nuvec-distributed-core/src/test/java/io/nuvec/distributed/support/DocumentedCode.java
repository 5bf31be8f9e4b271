package io.nuvec.distributed.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;

/** The Java of a page about an integration, whose library only the core's tests have. */
public final class DocumentedCode {
  private static final Pattern BLOCK = Pattern.compile("(?s)```java\\R(.*?)```");
  private static final Pattern CLASS = Pattern.compile("(?m)^(?:public )?(?:final )?class (\\w+)");

  private DocumentedCode() {}

  /** Compiles every Java block of a page into the folder. Each must be a whole class. */
  public static void compile(String page, Path folder) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", folder.toString()));
    Matcher block = BLOCK.matcher(Files.readString(Path.of("..", page)));
    while (block.find()) {
      Matcher name = CLASS.matcher(block.group(1));
      assertThat(name.find()).as("a class in %s:%n%s", page, block.group()).isTrue();
      Path source = folder.resolve(name.group(1) + ".java");
      arguments.add(Files.writeString(source, block.group(1)).toString());
    }
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, arguments.toArray(String[]::new));
    assertThat(status).as("compiling %s:%n%s", page, errors.toString(UTF_8)).isZero();
  }
}
