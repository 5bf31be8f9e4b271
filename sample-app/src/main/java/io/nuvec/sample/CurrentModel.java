package io.nuvec.sample;

import io.nuvec.distributed.state.StatePart;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import org.springframework.stereotype.Component;

/**
 * All that training changes. A step or a heal replaces the model whole, so requests never see half
 * of one.
 */
@Component
class CurrentModel implements StatePart {
  private volatile Model model = Model.blank(0);

  Model get() {
    return model;
  }

  void set(Model next) {
    model = next;
  }

  @Override
  public void save(OutputStream out) throws IOException {
    DataOutputStream data = new DataOutputStream(out);
    data.writeInt(model.step());
    for (float[] values : List.of(model.weights(), model.losses())) {
      for (float value : values) {
        data.writeFloat(value);
      }
    }
  }

  @Override
  public void load(InputStream in) throws IOException {
    DataInputStream data = new DataInputStream(in);
    Model loaded = Model.blank(data.readInt());
    for (float[] values : List.of(loaded.weights(), loaded.losses())) {
      for (int i = 0; i < values.length; i++) {
        values[i] = data.readFloat();
      }
    }
    model = loaded;
  }
}
