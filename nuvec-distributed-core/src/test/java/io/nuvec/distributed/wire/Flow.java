package io.nuvec.distributed.wire;

import java.io.ByteArrayOutputStream;
import java.util.List;

/** What one rank has sent to another on one connection. */
public final class Flow {
  static final int DATA = 2;
  private static final List<String> ROLES = List.of("join", "control", "data");

  final int from;
  final int to;
  final int role;
  final int index;
  final boolean byDialler;

  private final String greeting;
  private final ByteArrayOutputStream data = new ByteArrayOutputStream();

  Flow(Fields greeting, boolean byDialler) {
    this.byDialler = byDialler;
    greeting.fixed(2);
    greeting.fixed(2);
    from = (int) greeting.fixed(2);
    to = (int) greeting.fixed(2);
    role = (int) greeting.fixed(1);
    index = (int) greeting.fixed(2);
    greeting.random("session");
    greeting.fixed(8);
    for (long texts = 2 * greeting.fixed(1); texts > 0; texts--) {
      greeting.fixedText();
    }
    greeting.randomBytes("nonce");
    greeting.random("host");
    this.greeting = greeting.toString();
  }

  public String name() {
    return "%d>%d %s %d, %s"
        .formatted(from, to, ROLES.get(role), index, byDialler ? "dialled" : "accepted");
  }

  public String greeting() {
    return greeting;
  }

  /** The data of calls that has passed since this was last asked. */
  synchronized byte[] takeData() {
    byte[] taken = data.toByteArray();
    data.reset();
    return taken;
  }

  synchronized void addData(byte[] bytes, int count) {
    data.write(bytes, 0, count);
  }
}
