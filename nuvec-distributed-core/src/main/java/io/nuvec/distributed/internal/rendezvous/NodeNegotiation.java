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
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps the ranks of a communicator in step over their nodes, on any transport. Rank 0 leads. */
final class NodeNegotiation implements Negotiation {
  private final Node node;
  private final Channel channel;
  private final Mailbox mailbox;
  private final RankMap ranks;
  private final FormingWait waiting;

  NodeNegotiation(Node node, Channel channel, FormingWait waiting) {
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
                  "rank " + node.roster().rank() + " could not open a side group",
                  "not all of its ranks have asked for it",
                  "Open it on every rank"));
    }
  }

  @Override
  public long session() {
    return channel.session();
  }

  @Override
  public int wireVersion() {
    return node.roster().wireVersion();
  }

  @Override
  public FormingWait waiting() {
    return waiting;
  }

  @Override
  public boolean needsControls() {
    return channel.equals(node.root());
  }

  @Override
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

  @Override
  public void finish() throws IOException {
    allAgree(true);
  }

  @Override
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

  @Override
  public void check() throws IOException {
    GiveUp reason = mailbox.whyOff();
    if (reason != null) {
      throw reason.forGood() ? new Abandoned(reason.why()) : new IOException(reason.why());
    }
  }

  @Override
  public void pause(String awaited, @Nullable Connection also) throws IOException {
    check();
    waiting.pause(() -> Negotiation.stalledOn(node.roster().rank(), awaited), also);
  }

  @Override
  public void giveUp(Throwable cause) {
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
      String awaited = "word from rank " + ranks.member(peer);
      waiting.pause(() -> Negotiation.stalledOn(node.roster().rank(), awaited));
    }
  }
}
