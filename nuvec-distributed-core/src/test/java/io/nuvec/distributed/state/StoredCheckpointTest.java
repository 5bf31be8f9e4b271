package io.nuvec.distributed.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoredCheckpointTest {
  private static final String NAME = "step-000000000012-00000000000000ab.safetensors";

  @Test
  void aFileOfFormat1StillOpens(@TempDir Path folder) throws IOException {
    try (InputStream stored = getClass().getResourceAsStream("/stored/0.3.0/" + NAME)) {
      Files.copy(stored, folder.resolve(NAME));
    }
    float[] line = new float[2];
    Model.Notes notes = new Model.Notes();
    ReplicatedState state =
        ReplicatedState.builder()
            .add("line", TypedBuffer.of(line))
            .add("a note", notes)
            .seed(-5)
            .checkpoint(folder, 100)
            .build();

    state.run(Distributed.single(), 12, step -> () -> line[0] = Float.NaN);

    assertThat(state.step()).isEqualTo(12);
    assertThat(line).containsExactly(3, 1.5f);
    assertThat(notes.value).isEqualTo(64);
  }
}
