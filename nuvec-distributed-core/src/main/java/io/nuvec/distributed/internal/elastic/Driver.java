package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.PersistentLoop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a {@link Participant} on a thread, with the real clock, network and store. */
final class Driver implements Effects {
  private static final Logger log = LoggerFactory.getLogger(Driver.class);

  /** For noting in the record that this process has left, which only saves others some time. */
  private static final Duration LEAVE_LIMIT = Duration.ofSeconds(1);

  /** A member that is frozen must not hold up the goodbye to the others. */
  private static final Duration ANNOUNCE_LIMIT = Duration.ofMillis(500);

  private static final Duration CATCH_UP_LIMIT = Duration.ofSeconds(5);

  private final Contact self;
  private final AtomicReference<Secret> secret;
  private final Participant participant;
  private final Messenger messenger;
  private final StoreClient store;
  private final Observer observer;
  private final Selector selector = Selector.open();
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final CountDownLatch stopped = new CountDownLatch(1);

  private @Nullable JoinWaitReason storeProblem;
  private @Nullable Deadline stopBy;
  private @Nullable CountDownLatch announcing;

  /** {@code secret} is kept up to date with what connections must prove. */
  Driver(
      Contact self,
      Identity identity,
      AtomicReference<Secret> secret,
      Rules rules,
      StoreClient store,
      Observer observer)
      throws IOException {
    this.self = self;
    this.secret = secret;
    this.store = store;
    this.observer = observer;
    participant = new Participant(self, rules, this, new SecureRandom(), now());
    secret.set(participant.secret());
    messenger = new Messenger(self, identity, rules, participant, selector, this::execute);
  }

  /** {@code onError} gets whatever a step throws, after which the thread goes on. */
  void start(Consumer<Throwable> onError) {
    PersistentLoop.thread("nuvec-member", this::step, onError).start();
  }

  /** Gives the participant an event. Safe from any thread. */
  void report(Consumer<Participant> event) {
    execute(() -> event.accept(participant));
  }

  /** Returns once the observer has seen all that has been reported. Not on the driver's thread. */
  void catchUp() {
    CountDownLatch done = new CountDownLatch(1);
    execute(
        () -> {
          try {
            if (stopBy == null) {
              observer.update(participant);
            }
          } finally {
            done.countDown();
          }
        });
    Deadline.after(CATCH_UP_LIMIT).awaitUninterruptibly(done);
  }

  Secret secret() {
    return Objects.requireNonNull(secret.get());
  }

  /** Takes over a membership connection. Safe from any thread. */
  void accept(Connection connection) {
    execute(() -> messenger.accept(connection));
  }

  /** Returns once the members have been sent word that this process closes. */
  void announceClosing() {
    CountDownLatch sent = new CountDownLatch(1);
    execute(
        () -> {
          participant.announceClosing();
          announcing = sent;
        });
    Deadline.after(ANNOUNCE_LIMIT).awaitUninterruptibly(sent);
  }

  /** Stops taking part, at once and without a word unless it is {@code orderly}. */
  void stop(boolean orderly) {
    execute(
        () -> {
          participant.leave();
          messenger.close();
          stopBy = Deadline.after(orderly ? LEAVE_LIMIT : Duration.ZERO);
        });
  }

  void awaitStopped() {
    Deadline.after(LEAVE_LIMIT.multipliedBy(2)).awaitUninterruptibly(stopped);
  }

  @Override
  public void send(Contact to, Message message) {
    messenger.send(to, message);
  }

  @Override
  public void read(long request) {
    store.read(request, this::report);
  }

  @Override
  public void write(long request, long version, RosterRecord record) {
    store.write(request, version, record, this::report);
  }

  @Override
  public void adopt(Generation generation) {
    log.debug("{} adopts {}", self, generation);
  }

  @Override
  public void warn(String text) {
    log.warn("{}", text);
  }

  /** Once the thread has stopped, a late task runs on its caller's, to close what it brings. */
  private void execute(Runnable task) {
    tasks.add(task);
    synchronized (stopped) {
      if (stopped.getCount() == 0) {
        runTasks();
      } else {
        selector.wakeup();
      }
    }
  }

  private boolean step() {
    List<SelectionKey> ready = new ArrayList<>();
    try {
      selector.select(ready::add, Participant.TICK);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    long now = now();
    participant.at(now);
    messenger.at(now);
    runTasks();
    secret.set(participant.secret());
    ready.forEach(messenger::serve);
    if (announcing != null && !messenger.isDialling()) {
      announcing.countDown();
    }
    if (stopBy != null && (stopBy.hasPassed() || participant.hasLeft())) {
      synchronized (stopped) {
        runTasks();
        Sockets.closeQuietly(selector);
        stopped.countDown();
      }
      return false;
    }
    participant.advance();
    logStoreProblem(participant.standing().storeProblem());
    if (stopBy == null) {
      observer.update(participant);
    }
    return true;
  }

  private void runTasks() {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
  }

  /** One warning for an outage, however many calls fail. */
  private void logStoreProblem(@Nullable JoinWaitReason problem) {
    if (problem != null && (storeProblem == null || storeProblem.kind() != problem.kind())) {
      log.warn("No member can join or be replaced for now: {}", problem.description());
    } else if (problem == null && storeProblem != null) {
      log.info("The store of the elastic group works again");
    }
    storeProblem = problem;
  }

  private static long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }

  /** Follows the protocol, on the driver's thread, and must not block. */
  interface Observer {
    /** Called after every step. It may report to the participant. */
    void update(Participant participant);
  }
}
