package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.monitor.Channel;
import io.nuvec.distributed.internal.monitor.GiveUp;
import io.nuvec.distributed.internal.monitor.Mailbox;
import io.nuvec.distributed.internal.monitor.Node;
import io.nuvec.distributed.internal.monitor.RankMap;
import io.nuvec.distributed.internal.net.Abandoned;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the ranks of a communicator in step during one attempt at linking it. Rank 0 leads. Every
 * wait throws an {@link IOException} once any rank has given the attempt up.
 */
public final class Negotiation {
  private final Node node;
  private final Channel channel;
  private final Mailbox mailbox;
  private final RankMap ranks;
  private final FormingWait waiting;

  Negotiation(Node node, Channel channel, FormingWait waiting) {
    this.node = node;
    this.channel = channel;
    this.waiting = waiting;
    ranks = channel.ranks();
    mailbox = channel.mailbox();
    mailbox.onChange(waiting::wake);
  }

  /** Returns once every rank has asked to open the channel. */
  void awaitSession() {
    while (channel.session() == 0) {
      waiting.pause(
          () ->
              new WaitReason(
                  ownName() + " could not open a child communicator",
                  "not all of its ranks have asked for it",
                  "Open it on every rank"));
    }
  }

  /** The random id of the attempt. */
  long session() {
    return channel.session();
  }

  public FormingWait waiting() {
    return waiting;
  }

  /** For messages, by its rank in the roster. */
  String nameOf(int member) {
    return node.roster().names().of(member);
  }

  public String ownName() {
    return nameOf(node.roster().rank());
  }

  /** Whether the links are the root communicator's, and so need heartbeats beside them. */
  boolean needsControls() {
    return channel.equals(node.root());
  }

  /** A barrier, which says whether every rank votes yes. */
  public boolean allAgree(boolean vote) throws IOException {
    return consult(
            new Encoder().flag(vote).toBytes(),
            votes -> {
              boolean all = true;
              for (Decoder one : votes) {
                all &= one.flag();
              }
              return Collections.nCopies(votes.size(), new Encoder().flag(all).toBytes());
            })
        .flag();
  }

  /** A barrier, which gives every rank's message in rank order. */
  List<Decoder> gather(byte[] own) throws IOException {
    Decoder gathered =
        consult(
            own,
            messages -> {
              Encoder all = new Encoder();
              messages.forEach(one -> all.bytes(one.message()));
              return Collections.nCopies(messages.size(), all.toBytes());
            });
    List<Decoder> messages = new ArrayList<>();
    while (messages.size() < ranks.size()) {
      messages.add(new Decoder(gathered.bytes()));
    }
    return messages;
  }

  /** Sends rank 0 a proposal, and returns what {@code decider} makes of it there for this rank. */
  public Decoder consult(byte[] proposal, Decider decider) throws IOException {
    if (ranks.rank() != RankMap.LEADER) {
      mailbox.send(RankMap.LEADER, proposal);
      return stepFrom(RankMap.LEADER);
    }
    List<Decoder> proposals = new ArrayList<>(List.of(new Decoder(proposal)));
    for (int peer = 1; peer < ranks.size(); peer++) {
      proposals.add(stepFrom(peer));
    }
    check();
    List<byte[]> decisions = decider.decide(proposals);
    ranks.farthestFirst().forEach(peer -> mailbox.send(peer, decisions.get(peer)));
    return new Decoder(decisions.get(RankMap.LEADER));
  }

  /** Throws if the attempt is over. Never blocks. */
  public void check() throws IOException {
    GiveUp reason = mailbox.whyOff();
    if (reason != null) {
      throw reason.forGood() ? new Abandoned(reason.why()) : new IOException(reason.why());
    }
  }

  /** Checks, then sleeps until something may have changed, such as on that connection. */
  void pause(String missing, @Nullable Connection also) throws IOException {
    check();
    waiting.pause(() -> stalledOn(ownName(), missing), also);
  }

  /** Whoever makes the condition true must wake {@link #waiting}. */
  void await(String missing, BooleanSupplier condition) throws IOException {
    while (!condition.getAsBoolean()) {
      pause(missing, null);
    }
  }

  Decoder receive(Connection connection) throws IOException {
    Decoder message;
    while ((message = connection.poll()) == null) {
      pause("word from " + nameOf(connection.peer()), connection);
    }
    return message;
  }

  /** What the error says if forming runs out of time in a wait for this. */
  public static WaitReason stalledOn(String who, String missing) {
    return new WaitReason(
        who + " did not get " + missing,
        "all ranks had joined",
        "Look for a rank that is frozen or cut off");
  }

  /** Tells the other ranks that the attempt is off: for good if the cause is {@link Abandoned}. */
  void giveUp(Throwable cause) {
    mailbox.giveUp(String.valueOf(cause.getMessage()), /* forGood= */ cause instanceof Abandoned);
  }

  /** A step that came before the attempt was called off still counts: it may be the last. */
  private Decoder stepFrom(int peer) throws IOException {
    while (true) {
      boolean calledOff = mailbox.whyOff() != null;
      byte[] step = mailbox.poll(peer);
      if (step != null) {
        return new Decoder(step);
      } else if (calledOff) {
        check();
      }
      waiting.pause(() -> stalledOn(ownName(), "word from " + nameOf(ranks.member(peer))));
    }
  }

  /** Turns every rank's proposal into a decision for each, both in rank order. */
  public interface Decider {
    List<byte[]> decide(List<Decoder> proposals) throws ProtocolException;
  }
}
