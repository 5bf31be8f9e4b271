package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.control.Encoder;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.link.TcpLink;
import io.nuvec.distributed.internal.noise.Primitives;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The first half of forming: waits until the ring is closed, and learns which wire it speaks.
 *
 * <p>Each rank keeps a connection to either neighbour, and replaces only the one that breaks, so a
 * restart sends no wave of restarts round the ring. A token from rank 0 waits wherever there is a
 * gap. When it is back, every rank is there and ours.
 */
final class RollCall implements Closeable {
  private static final Duration REPORT_INTERVAL = Duration.ofMillis(200);

  /** Nothing is written to the right, so only missing reports show that its host has vanished. */
  private static final Duration SILENCE_LIMIT = Duration.ofSeconds(2);

  /** Rank 0 stops reporting as it opens the ring, and the last rank is the last to hear of that. */
  private static final Duration OPENING_PER_RANK = Duration.ofMillis(50);

  /** After a refusal: time for the neighbours to learn the reason too. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private final RingContext ring;
  private final long previousGeneration;
  private final boolean leads;
  private final RightDialer dialer;
  private final Duration silenceLimit;
  private @Nullable Connection left;
  private @Nullable Connection right;
  private @Nullable Token token;
  private boolean tokenPassed;
  private boolean mlx;
  private @Nullable Awaited furtherRight;
  private Deadline rightIsLost = Deadline.after(Duration.ZERO);
  private Deadline nextReport = Deadline.after(Duration.ZERO);

  RollCall(RingContext ring, long previousGeneration) {
    this.ring = ring;
    this.previousGeneration = previousGeneration;
    leads = ring.layout().rank() == 0;
    token = leads ? new Token(Primitives.randomLong(), previousGeneration) : null;
    dialer = new RightDialer(ring);
    int hops = ring.layout().right() == 0 ? ring.layout().size() : 0;
    silenceLimit = SILENCE_LIMIT.plus(OPENING_PER_RANK.multipliedBy(hops));
  }

  /** The caller owns the connections in the verdict. */
  Verdict run() {
    dialer.start();
    try {
      while (true) {
        listenRight();
        acceptLeft();
        Verdict verdict = mlx ? withMlx() : listenLeft();
        if (verdict != null) {
          return verdict;
        }
        passToken();
        report();
        ring.waiting().pause(this::awaited, mlx ? null : left, right);
      }
    } catch (DistributedConfigurationException e) {
      linger(
          mlx ? Step.MLX.message() : Step.REFUSED.message().text(String.valueOf(e.getMessage())));
      throw e;
    }
  }

  @Override
  public void close() {
    dialer.close();
    Sockets.closeQuietly(left);
    Sockets.closeQuietly(right);
  }

  private void acceptLeft() {
    Connection newer = ring.listener().take(ring.layout().left(), ring.join());
    if (newer != null) {
      dropLeft();
      left = newer;
    }
  }

  private void listenRight() {
    RightDialer.Outcome outcome = dialer.poll();
    mlx |= outcome instanceof RightDialer.Mlx;
    if (outcome instanceof RightDialer.Ours ours) {
      right = ours.connection();
      tokenPassed = false;
      // Its last report stands until the next: a rank that has given up may still answer a dial.
      rightIsLost = Deadline.after(silenceLimit);
    }
    // A side group's neighbour is watched by the main group, and may be long in coming.
    boolean lost = right != null && !ring.isSide() && rightIsLost.hasPassed();
    try {
      for (Decoder in = poll(right); in != null; in = poll(right)) {
        lost = false;
        rightIsLost = Deadline.after(silenceLimit);
        switch (in.choice(Step.class)) {
          case AWAITING -> furtherRight = in.flag() ? Awaited.decode(in) : null;
          case REFUSED -> throw new DistributedConfigurationException(in.text());
          case MLX -> {
            mlx = true;
            closeRight();
          }
          default -> throw new ProtocolException("a message came from the wrong side");
        }
      }
    } catch (IOException e) {
      redialRight();
      return;
    }
    if (lost) {
      dialer.dropSilentConnections();
      redialRight();
    }
  }

  private @Nullable Verdict listenLeft() {
    try {
      for (Decoder in = poll(left); in != null; in = poll(left)) {
        Step step = in.choice(Step.class);
        Token heard = new Token(in.i64(), in.i64());
        boolean current = token != null && token.session() == heard.session();
        if (step == Step.ROLL_CALL && !leads) {
          token = new Token(heard.session(), Math.max(heard.generation(), previousGeneration));
          tokenPassed = false;
        } else if (step == Step.ROLL_CALL) {
          if (current) {
            return open(new Token(heard.session(), heard.generation() + 1));
          }
        } else if (step == Step.OPEN && current && heard.generation() > previousGeneration) {
          return open(heard);
        } else {
          throw new ProtocolException("a message belongs to another attempt");
        }
      }
    } catch (IOException e) {
      dropLeft();
    }
    return null;
  }

  /** Throws if the ring has broken since the token passed, which calls this attempt off. */
  private Verdict open(Token agreed) throws IOException {
    if (left == null || right == null || !tokenPassed) {
      throw Sockets.ended();
    }
    if (ring.layout().right() != 0) {
      right.send(agreed.encode(Step.OPEN));
    }
    Verdict verdict = new AllOurs(left, right, agreed.session(), agreed.generation());
    left = null;
    right = null;
    return verdict;
  }

  private @Nullable Verdict withMlx() {
    refuseIfMlxIsRuledOut();
    if (!dialer.silentConnectionsHold()) {
      mlx = false;
      dialer.start();
      return null;
    }
    tellLeft(Step.MLX.message());
    dropLeft();
    List<TcpLink> fromLeft = new ArrayList<>();
    Duration timeout = ring.settings().timeout();
    return ring.listener()
            .takeStrangers((channel, read) -> fromLeft.add(TcpLink.bare(channel, read, timeout)))
        ? new WithMlx(fromLeft, dialer.takeSilentConnections())
        : null;
  }

  private void refuseIfMlxIsRuledOut() {
    GroupSettings settings = ring.settings();
    String setting = null;
    if (settings.key() != null) {
      setting = "key";
    } else if (!settings.groupId().isEmpty()) {
      setting = "group-id";
    } else if (settings.wire() == GroupSettings.WireChoice.NUVEC) {
      setting = "wire=nuvec";
    }
    if (setting != null) {
      throw new DistributedConfigurationException(
          ("rank %d has nuvec.distributed.%s, but the ring has a rank that speaks only MLX's wire,"
                  + " which cannot honour that. Remove the setting, or replace the MLX ranks.")
              .formatted(ring.layout().rank(), setting));
    }
  }

  private void passToken() {
    if (right != null && token != null && !tokenPassed) {
      try {
        right.send(token.encode(Step.ROLL_CALL));
        tokenPassed = true;
      } catch (IOException e) {
        redialRight();
      }
    }
  }

  /** Lets every rank name the missing one, and resets a connection whose other end has vanished. */
  private void report() {
    if (nextReport.hasPassed()) {
      nextReport = Deadline.after(REPORT_INTERVAL);
      Awaited gap = right == null ? withoutRight() : furtherRight;
      Encoder message = Step.AWAITING.message().flag(gap != null);
      tellLeft(gap == null ? message : gap.encode(message));
    }
  }

  private Awaited awaited() {
    if (right == null && !mlx) {
      return withoutRight();
    } else if (furtherRight != null && !mlx) {
      return furtherRight;
    } else if (left == null) {
      return ring.leftIsMissing();
    }
    return new Awaited(
        "rank " + ring.layout().rank() + " has not heard from all ranks",
        "both its neighbours are there",
        "See the other ranks' logs");
  }

  /** Ranks run out of time one by one, and the first to go must not hide whom it waited for. */
  private Awaited withoutRight() {
    Awaited now = dialer.obstacle();
    return furtherRight == null
        ? now
        : new Awaited(
            furtherRight.what(),
            furtherRight.why() + "; since then, " + now.what(),
            furtherRight.wayOut() + ", see the log of rank " + ring.layout().right());
  }

  private void linger(Encoder message) {
    Deadline deadline = Deadline.after(LINGER);
    try {
      while (!deadline.hasPassed()) {
        acceptLeft();
        tellLeft(message);
        Thread.sleep(REPORT_INTERVAL.toMillis() / 4);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void tellLeft(Encoder message) {
    try {
      if (left != null) {
        left.send(message.toBytes());
      }
    } catch (IOException e) {
      dropLeft();
    }
  }

  private void dropLeft() {
    Sockets.closeQuietly(left);
    left = null;
    if (!leads) {
      token = null;
    }
  }

  private void closeRight() {
    Sockets.closeQuietly(right);
    right = null;
  }

  private void redialRight() {
    closeRight();
    dialer.start();
  }

  private static @Nullable Decoder poll(@Nullable Connection connection) throws IOException {
    return connection == null ? null : connection.poll();
  }

  private record Token(long session, long generation) {
    byte[] encode(Step step) {
      return step.message().i64(session).i64(generation).toBytes();
    }
  }

  sealed interface Verdict {}

  record AllOurs(Connection left, Connection right, long session, long generation)
      implements Verdict {}

  record WithMlx(List<TcpLink> left, List<TcpLink> right) implements Verdict {}
}
