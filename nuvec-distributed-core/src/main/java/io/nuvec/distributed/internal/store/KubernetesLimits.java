package io.nuvec.distributed.internal.store;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;

/** Watches the API server's answers, for one that is too large or that asks for a pause. */
final class KubernetesLimits implements Interceptor {
  private static final int TOO_MANY_REQUESTS = 429;
  private static final Duration DEFAULT_PAUSE = Duration.ofSeconds(1);

  /** A wrong header must not shut the group out for good. */
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);

  private volatile long pausedUntil = System.nanoTime();
  private volatile long lastAnswerBytes;

  /** After a request has failed. The client reports an answer that was cut off here as a reset. */
  void throwIfTheCause() throws IOException {
    checkNotPaused();
    RecordSize.checkStored(lastAnswerBytes);
  }

  /** Throws while the server has asked to be left alone. */
  void checkNotPaused() throws IOException {
    if (System.nanoTime() - pausedUntil < 0) {
      throw new IOException(
          "the API server has too many requests (429), and has asked for a pause. If that lasts,"
              + " give the service account a FlowSchema of higher priority");
    }
  }

  @Override
  public void after(
      HttpRequest request, HttpResponse<?> response, AsyncBody.Consumer<List<ByteBuffer>> body) {
    if (response.code() == TOO_MANY_REQUESTS) {
      Duration pause =
          response.headers("Retry-After").stream()
              .filter(seconds -> seconds.matches("\\d{1,9}"))
              .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)))
              .findFirst()
              .orElse(DEFAULT_PAUSE);
      pausedUntil = System.nanoTime() + Math.min(pause.toNanos(), LONGEST_PAUSE.toNanos());
    }
  }

  @Override
  public AsyncBody.Consumer<List<ByteBuffer>> consumer(
      AsyncBody.Consumer<List<ByteBuffer>> next, HttpRequest request) {
    lastAnswerBytes = 0;
    return new AsyncBody.Consumer<>() {
      private long received;

      @Override
      public void consume(List<ByteBuffer> pieces, AsyncBody body) throws Exception {
        received += pieces.stream().mapToLong(ByteBuffer::remaining).sum();
        lastAnswerBytes = received;
        RecordSize.checkStored(received);
        next.consume(pieces, body);
      }

      @Override
      public <U> U unwrap(Class<U> type) {
        return next.unwrap(type);
      }
    };
  }
}
