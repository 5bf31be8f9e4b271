package io.nuvec.distributed.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The ranks that one launch started: decides when they stop, and with which exit status. */
final class Job implements AutoCloseable {
  private static final int SIGNALLED = 128;
  private static final int SIGPIPE = 13;

  /** Lets the other ranks report a failure in their own words before they are stopped. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private final Duration grace;
  private final boolean keepGoing;
  private final List<ProcessTree> ranks = new ArrayList<>();
  private final List<OutputRelay> relays = new ArrayList<>();

  // Exits, signals and timers all run on the thread in await, so nothing below needs a lock.
  private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
  private int running;
  private int status;
  private boolean stopping;

  Job(Duration grace, boolean keepGoing) {
    this.grace = grace;
    this.keepGoing = keepGoing;
    for (String name : List.of("INT", "TERM", "HUP")) {
      Signals.handle(name, number -> events.add(() -> onStopSignal(name, number)));
    }
    Signals.handle("USR1", number -> events.add(() -> ranks.forEach(rank -> rank.signal("USR1"))));
  }

  static void say(String message) {
    System.err.println("launch: " + message);
  }

  /** Starts the next rank. */
  void start(ProcessBuilder command, String prefix) throws IOException {
    int rank = ranks.size();
    ProcessTree tree = ProcessTree.start(command, grace);
    Process process = tree.root();
    ranks.add(tree);
    running++;
    Runnable outputLost = () -> events.add(this::onOutputLost);
    relays.add(OutputRelay.start(process.getInputStream(), System.out, prefix, outputLost));
    relays.add(OutputRelay.start(process.getErrorStream(), System.err, prefix, outputLost));
    var unused =
        process.onExit().thenRun(() -> events.add(() -> onExit(rank, process.exitValue())));
    if (keepGoing) {
      say("rank " + rank + " is process " + process.pid());
    }
  }

  /** Once all have ended: the first failing status, or 128 plus a signal that came before it. */
  int await() throws InterruptedException {
    while (running > 0) {
      events.take().run();
    }
    return status;
  }

  @Override
  public void close() {
    ranks.forEach(ProcessTree::release);
    ranks.forEach(ProcessTree::awaitGone);
    relays.forEach(OutputRelay::awaitEnd);
  }

  private void onExit(int rank, int exitStatus) {
    running--;
    ranks.get(rank).release();
    if (exitStatus == 0 || stopping) {
      return;
    }
    say("rank " + rank + " exited with status " + exitStatus);
    if (status == 0) {
      status = exitStatus;
      if (!keepGoing) {
        after(LINGER, this::stopSurvivors);
      }
    }
  }

  private void stopSurvivors() {
    if (!stopping) {
      say("stopping the other ranks");
      stop("TERM");
    }
  }

  private void onStopSignal(String name, int number) {
    if (status == 0) {
      status = SIGNALLED + number;
    }
    // A closing terminal or a supervisor may repeat its signal; only a person presses Ctrl-C twice.
    if (!stopping) {
      stop(name);
    } else if (name.equals("INT")) {
      kill();
    }
  }

  /** As in {@code launch ... | head}, where a program that wrote to the pipe itself would end. */
  private void onOutputLost() {
    if (!stopping) {
      say("the output can no longer be written, so the ranks are stopped");
      onStopSignal("TERM", SIGPIPE);
    }
  }

  private void stop(String signal) {
    stopping = true;
    ranks.forEach(rank -> rank.signal(signal));
    after(grace, this::kill);
  }

  private void kill() {
    say("killing the ranks that have not stopped");
    ranks.forEach(rank -> rank.signal("KILL"));
  }

  private void after(Duration delay, Runnable action) {
    CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS, events::add)
        .execute(action);
  }
}
