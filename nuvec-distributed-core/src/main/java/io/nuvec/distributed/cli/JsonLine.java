package io.nuvec.distributed.cli;

import java.io.PrintWriter;
import java.util.function.Consumer;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;

/** Prints a JSON object on one line, so that the reports of several ranks can share a stream. */
final class JsonLine {
  private JsonLine() {}

  static void print(PrintWriter out, Consumer<JsonGenerator> writeProperties) {
    JsonFactory factory =
        JsonFactory.builder().disable(StreamWriteFeature.AUTO_CLOSE_TARGET).build();
    try (JsonGenerator json = factory.createGenerator(ObjectWriteContext.empty(), out)) {
      json.writeStartObject();
      writeProperties.accept(json);
      json.writeEndObject();
    }
    out.println();
    out.flush();
  }
}
