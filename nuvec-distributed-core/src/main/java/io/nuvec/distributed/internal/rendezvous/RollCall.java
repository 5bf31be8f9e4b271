package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Waits until the ring is closed, and learns which wire all ranks speak.
 *
 * <p>Each rank keeps a connection to either neighbour, and replaces only the one that breaks, so a
 * restart sends no wave of restarts round the ring. A token from rank 0 waits wherever there is a
 * gap. When it is back, every rank is there and runs this library.
 */
final class RollCall implements Closeable {
  private static final Duration REPORT_INTERVAL = Duration.ofMillis(200);

  /** Little is written to the right, so only missing reports show that its host has vanished. */
  private static final Duration SILENCE_LIMIT = Duration.ofSeconds(2);

  /** Rank 0 stops reporting when it opens the ring, and word of that reaches its left rank last. */
  private static final Duration OPENING_PER_RANK = Duration.ofMillis(50);

  /** After a refusal: time for the neighbours to learn the reason too. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private final RingRendezvous ring;
  private final FormingWait waiting;
  private final long previousGeneration;
  private final boolean leads;
  private final MlxProbe probe;
  private final RightDialer dialer;
  private final RingGap ringGap;
  private final Duration silenceLimit;
  private @Nullable Connection left;
  private @Nullable Connection right;
  private @Nullable Token token;
  private boolean tokenPassed;
  private boolean mlx;
  private @Nullable Wiring mlxWiring;
  private @Nullable WaitReason furtherRight;

  /** The nearest missing rank on the left, as the left neighbour has last told. */
  private @Nullable Integer furtherLeft;

  /**
   * When a neighbour that has answered a greeting, and said nothing since, counts as not forming.
   */
  private @Nullable Deadline rightIsNotForming;

  private Deadline rightIsLost = Deadline.after(Duration.ZERO);
  private Deadline nextReport = Deadline.after(Duration.ZERO);

  RollCall(RingRendezvous ring, FormingWait waiting, long previousGeneration) {
    this.ring = ring;
    this.waiting = waiting;
    this.previousGeneration = previousGeneration;
    leads = ring.layout().rank() == 0;
    token = leads ? new Token(Roster.newSession(), previousGeneration) : null;
    probe = new MlxProbe(ring);
    dialer = new RightDialer(ring, waiting, probe);
    ringGap = new RingGap(ring, waiting, previousGeneration > 0);
    int hops = ring.layout().right() == 0 ? ring.layout().size() : 0;
    silenceLimit = SILENCE_LIMIT.plus(OPENING_PER_RANK.multipliedBy(hops));
  }

  /** Throws an {@link IOException} only if the gathering breaks up. */
  Roster run(@Nullable Star gathering) throws IOException {
    dialer.start();
    try {
      while (true) {
        listenRight();
        acceptLeft();
        Roster roster = mlx ? withMlx() : listenLeft();
        if (roster != null) {
          return roster;
        }
        passToken();
        report();
        if (gathering != null) {
          watch(gathering);
        }
        waiting.pause(this::waitReason, mlx ? null : left, right);
      }
    } catch (DistributedConfigurationException e) {
      linger(
          mlx
              ? RingMessage.MLX.message()
              : RingMessage.REFUSED.message().text(String.valueOf(e.getMessage())));
      throw e;
    }
  }

  /** After the roll call: the links of a ring on MLX's wire, which the caller then owns. */
  @Nullable Wiring mlxWiring() {
    return mlxWiring;
  }

  /** After the roll call of any other ring: the connections to both neighbours. */
  List<Connection> takeConnections() {
    List<Connection> taken = List.of(Objects.requireNonNull(left), Objects.requireNonNull(right));
    left = null;
    right = null;
    return taken;
  }

  @Override
  public void close() {
    dialer.close();
    ringGap.close();
    probe.close();
    Sockets.closeQuietly(left);
    Sockets.closeQuietly(right);
  }

  private void watch(Star gathering) throws IOException {
    try {
      gathering.keepAlive();
    } catch (IOException e) {
      waiting.rememberReason();
      throw e;
    }
  }

  private void acceptLeft() {
    Connection newer = ring.acceptor().take(ring.layout().left(), ring.join());
    if (newer != null) {
      dropLeft();
      left = newer;
    }
  }

  private void listenRight() throws IOException {
    RightDialer.Outcome outcome = dialer.poll();
    mlx |= outcome instanceof RightDialer.Mlx;
    if (outcome instanceof RightDialer.Answered answered) {
      right = answered.connection();
      if (rightIsNotForming == null) {
        rightIsNotForming = Deadline.after(SILENCE_LIMIT.dividedBy(2));
      }
      tokenPassed = false;
      // Its last report stands until the next: a rank that has given up may still answer a dial.
      rightIsLost = Deadline.after(silenceLimit);
    }

    boolean lost = right != null && rightIsLost.hasPassed();
    try {
      for (Decoder in = poll(right); in != null; in = poll(right)) {
        lost = false;
        rightIsLost = Deadline.after(silenceLimit);
        rightIsNotForming = null;

        switch (in.kindOr(RingMessage.UNKNOWN)) {
          case AWAITING -> furtherRight = in.flag() ? WaitReason.decode(in) : null;
          case REFUSED -> throw new DistributedConfigurationException(in.text());
          case MLX -> {
            mlx = true;
            closeRight();
          }
          case UNKNOWN -> {}
          default -> throw new ProtocolException("a message came from the wrong side");
        }
      }
    } catch (IOException e) {
      rightIsNotForming = null;
      redialRight();
      return;
    }
    if (lost) {
      probe.drop();
      redialRight();
    }
  }

  private @Nullable Roster listenLeft() {
    try {
      for (Decoder in = poll(left); in != null; in = poll(left)) {
        RingMessage step = in.kindOr(RingMessage.UNKNOWN);
        if (step == RingMessage.GAP) {
          furtherLeft = in.rank(ring.layout().size());
        } else if (step != RingMessage.UNKNOWN) {
          Token agreed = hear(step, new Token(in.i64(), in.i64()));
          if (agreed != null) {
            return open(agreed);
          }
        }
      }
    } catch (IOException e) {
      dropLeft();
    }
    return null;
  }

  /** Returns the attempt and its generation, once they are settled. */
  private @Nullable Token hear(RingMessage step, Token heard) throws ProtocolException {
    boolean current = token != null && token.session() == heard.session();
    if (step == RingMessage.ROLL_CALL && leads) {
      return current
          ? new Token(heard.session(), Roster.generationAfter(heard.generation()))
          : null;
    } else if (step == RingMessage.ROLL_CALL) {
      token = new Token(heard.session(), Math.max(heard.generation(), previousGeneration));
      tokenPassed = false;
      return null;
    } else if (step == RingMessage.OPEN && current && heard.generation() > previousGeneration) {
      return heard;
    }
    throw new ProtocolException("a message belongs to another attempt");
  }

  /** Throws if the ring has broken since the token passed, which calls this attempt off. */
  private Roster open(Token agreed) throws IOException {
    if (left == null || right == null || !tokenPassed) {
      throw Sockets.ended();
    }

    RingLayout layout = ring.layout();
    if (layout.right() != 0) {
      right.send(agreed.encode(RingMessage.OPEN));
    }
    return new Roster(
        agreed.generation(), agreed.session(), layout.rank(), layout.hosts(), ring.names());
  }

  private @Nullable Roster withMlx() {
    probe.requireMlxIsAllowed();
    if (!probe.holds()) {
      mlx = false;
      dialer.start();
      return null;
    }
    tellLeft(RingMessage.MLX.message());
    dropLeft();
    mlxWiring = probe.takeLinks(ring.acceptor());
    long generation = Roster.generationAfter(previousGeneration);
    return mlxWiring == null
        ? null
        : new Roster(generation, 0, ring.layout().rank(), ring.layout().hosts());
  }

  private void passToken() {
    if (token != null && !tokenPassed) {
      tokenPassed = tellRight(token.encode(RingMessage.ROLL_CALL));
    }
  }

  /** Lets every rank name the missing one, and resets a connection whose other end has vanished. */
  private void report() throws IOException {
    if (nextReport.hasPassed()) {
      nextReport = Deadline.after(REPORT_INTERVAL);
      WaitReason gap = gapOnTheRight();
      Encoder message = RingMessage.AWAITING.message().flag(gap != null);
      tellLeft(gap == null ? message : gap.encode(message));
      Integer leftGap = gapOnTheLeft();
      if (leftGap != null && right == null) {
        ringGap.explore(leftGap);
      } else if (leftGap != null && furtherRight != null) {
        tellRight(RingMessage.GAP.message().u16(leftGap).toBytes());
      }
    }
  }

  private @Nullable Integer gapOnTheLeft() {
    return left == null ? Integer.valueOf(ring.layout().left()) : furtherLeft;
  }

  private WaitReason waitReason() {
    WaitReason gap = mlx ? null : gapOnTheRight();
    int leftRank = ring.layout().left();
    if (gap != null) {
      return gap;
    } else if (left == null) {
      return new WaitReason(
          "%s was not dialled by %s".formatted(ring.ownName(), ring.names().of(leftRank)),
          "it listens on " + ring.addressOf(ring.layout().rank()),
          "Start %s at %s".formatted(ring.names().of(leftRank), ring.addressOf(leftRank)));
    }
    return new WaitReason(
        ring.ownName() + " has not heard from all ranks",
        "both its neighbours are there",
        "See the other ranks' logs");
  }

  /** A neighbour that has left may only have given up, so its last report is named first. */
  private @Nullable WaitReason gapOnTheRight() {
    boolean notForming = rightIsNotForming != null && rightIsNotForming.hasPassed();
    if (right != null && !notForming) {
      return furtherRight;
    }
    WaitReason now = notForming ? dialer.notForming() : dialer.waitReason();
    WaitReason reason =
        furtherRight == null
            ? now
            : new WaitReason(
                furtherRight.what(),
                furtherRight.why() + "; since then, " + now.what(),
                furtherRight.wayOut()
                    + ", see the log of "
                    + ring.names().of(ring.layout().right()));
    return reason.withMissing(ringGap.missing(gapOnTheLeft()));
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

  private boolean tellRight(byte[] message) {
    try {
      if (right != null) {
        right.send(message);
      }
    } catch (IOException e) {
      redialRight();
    }
    return right != null;
  }

  private void dropLeft() {
    Sockets.closeQuietly(left);
    left = null;
    furtherLeft = null;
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

  /** The attempt's id, and the highest generation so far. */
  private record Token(long session, long generation) {
    byte[] encode(RingMessage step) {
      return step.message().i64(session).i64(generation).toBytes();
    }
  }
}
