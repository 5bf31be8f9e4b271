package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.monitor.Failure;
import io.nuvec.distributed.internal.monitor.Monitor;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/**
 * A communicator's events for the JDK's flight recorder. The first use of an event class starts
 * much of the recorder, which takes a fifth of a second. So none is loaded until something else has
 * started it.
 */
public final class FlightEvents {
  public static final String CALL = "io.nuvec.Call";
  public static final String CHANGE = "io.nuvec.GroupChange";

  /** A runtime that jlink has made may lack the module. */
  private static final boolean HAS_RECORDER = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private final Monitor monitor;
  private final long generation;
  private final boolean wanted;
  private final String member;
  private @Nullable CallEvent call;

  /**
   * @param wanted false for a communicator that is the library's own
   */
  FlightEvents(Monitor monitor, long generation, boolean wanted) {
    this.monitor = monitor;
    this.generation = generation;
    this.wanted = wanted && HAS_RECORDER;
    member = monitor.names().idOf(monitor.wiring().rank());
  }

  void beginCall() {
    if (mayRecord() && CallEvent.TYPE.isEnabled()) {
      call = new CallEvent();
      call.begin();
    }
  }

  void endCall(long bytes, boolean failed) {
    CallEvent event = call;
    if (event != null) {
      call = null;
      event.end();
      Call made = monitor.calls().current();
      event.member = member;
      event.group = group();
      event.size = monitor.wiring().size();
      event.number = made.number();
      event.operation = String.valueOf(made.operation());
      event.bytes = bytes;
      event.failed = failed;
      event.commit();
    }
  }

  /** The communicator has formed, or gone down. */
  void changed() {
    if (mayRecord()) {
      Failure down = monitor.downCause();
      ChangeEvent event = new ChangeEvent();
      event.member = member;
      event.group = group();
      event.generation = generation;
      event.rank = monitor.wiring().rank();
      event.members =
          IntStream.range(0, monitor.wiring().size())
              .mapToObj(monitor.names()::idOf)
              .collect(Collectors.joining(", "));
      event.cause = down == null ? null : down.message();
      event.commit();
    }
  }

  private boolean mayRecord() {
    return wanted && FlightRecorder.isInitialized();
  }

  private long group() {
    return monitor.session() != 0 ? monitor.session() : generation;
  }
}
