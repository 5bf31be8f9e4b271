package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.elastic.RecordFormat.UnreadableRecordException;
import io.nuvec.distributed.internal.store.Stores;
import io.nuvec.distributed.internal.util.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls the store on threads of its own, so that a store that hangs holds nothing else up. */
final class StoreClient implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(StoreClient.class);

  /** One request runs at a time. The other threads are for when one never returns. */
  private static final int MOST_THREADS = 4;

  private static final Duration FIRST_LOOK_LIMIT = Duration.ofSeconds(5);
  private static final Duration CLOSE_LIMIT = Duration.ofMillis(200);

  private final RosterStore store;
  private final Stores.@Nullable Opened opened;
  private final String name;
  private final String location;
  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          0,
          MOST_THREADS,
          10,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> Threads.create("nuvec-store", task));

  StoreClient(ElasticLayout layout) {
    RosterStore given = layout.store();
    opened = given == null ? Stores.open(layout.storeLocation()) : null;
    store = Objects.requireNonNullElse(given, opened);
    name = layout.name();
    location = layout.storeLocation();
  }

  /** Where the leader listens, if the store soon names one. */
  Optional<HostPort> findLeader() throws InterruptedException {
    try {
      Future<Stored> read = threads.submit(this::load);
      return Optional.ofNullable(
              read.get(FIRST_LOOK_LIMIT.toMillis(), TimeUnit.MILLISECONDS).record())
          .flatMap(record -> record.generation().members().stream().findFirst())
          .map(Contact::address);
    } catch (ExecutionException | TimeoutException | RejectedExecutionException e) {
      // The protocol's own reads report what is wrong.
      return Optional.empty();
    }
  }

  void read(long request, Consumer<Consumer<Participant>> reply) {
    call(
        request,
        reply,
        () -> {
          Stored stored = load();
          return participant -> participant.storeRead(request, stored.version(), stored.record());
        });
  }

  /** Reads first: an edit by hand may have damaged the text and left its version as it was. */
  void write(long request, long version, RosterRecord next, Consumer<Consumer<Participant>> reply) {
    call(
        request,
        reply,
        () -> {
          boolean accepted =
              load().version() == version
                  && store.compareAndSet(name, version, RecordFormat.write(next));
          return participant -> participant.storeWritten(request, accepted);
        });
  }

  @Override
  public void close() {
    threads.shutdownNow();
    try {
      if (!threads.awaitTermination(CLOSE_LIMIT.toMillis(), TimeUnit.MILLISECONDS)) {
        log.debug("A call to the store {} has not returned", location);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    store.release();
    if (opened != null) {
      opened.close();
    }
  }

  private void call(
      long request, Consumer<Consumer<Participant>> reply, Callable<Consumer<Participant>> work) {
    try {
      threads.execute(() -> reply.accept(outcome(request, work)));
    } catch (RejectedExecutionException e) {
      reply.accept(participant -> participant.storeFailed(request, JoinWaitReason.STORE_IS_SILENT));
    }
  }

  private Consumer<Participant> outcome(long request, Callable<Consumer<Participant>> work) {
    try {
      return work.call();
    } catch (UnreadableRecordException e) {
      String why = "the record '%s' in the store %s %s".formatted(name, location, e.getMessage());
      return participant ->
          participant.storeFailed(
              request, new JoinWaitReason(JoinWaitReason.Kind.MISCONFIGURED, why));
    } catch (Throwable e) {
      // A store is the application's code, so whatever it throws is its own failure.
      log.debug("The store {} failed", location, e);
      JoinWaitReason why = failure(e instanceof IOException ? e.getMessage() : e.toString());
      return participant -> participant.storeFailed(request, why);
    }
  }

  private JoinWaitReason failure(@Nullable String why) {
    return new JoinWaitReason(JoinWaitReason.Kind.STORE, "the store fails (" + why + ")");
  }

  private Stored load() throws IOException {
    RosterStore.Entry entry = store.read(name).orElse(null);
    return entry == null
        ? new Stored(0, null)
        : new Stored(entry.version(), RecordFormat.read(entry.text()));
  }

  private record Stored(long version, @Nullable RosterRecord record) {}
}
