package io.nuvec.distributed.internal.elastic;

import java.util.List;

/**
 * What processes say to each other about membership. Any message may be lost, late or repeated.
 * Each travels on a connection that its sender dialled, so a ping and its pong prove that both
 * processes can dial each other. A connection starts with large packets, so they prove that those
 * pass too.
 */
sealed interface Message {
  /** The newest generation that the sender knows. Whoever knows a newer one answers with it. */
  Generation.Id known();

  /**
   * Asks for a {@link Pong}.
   *
   * @param failed whether the sender is a member and that generation has ended for it
   * @param alsoPing whom the receiver should ping in turn, and report on in later pongs
   */
  record Ping(Generation.Id known, boolean failed, List<Contact> alsoPing) implements Message {}

  /**
   * The answer to a ping or an application.
   *
   * @param strikes see {@link Strikes}
   * @param storeTrouble why the sender cannot write to the store just now; empty if it can
   * @param hears who has lately answered the sender, of the leader and those asked about
   */
  record Pong(
      Generation.Id known, Seniority seniority, int strikes, String storeTrouble, List<Long> hears)
      implements Message {}

  /** Asks for a place. The sender has had a pong from every member of that generation. */
  record Apply(Generation.Id known, Seniority seniority) implements Message {}

  /** The receiver has dialled the sender, and only its small packets have arrived. */
  record LargePacketsLost(Generation.Id known) implements Message {}

  /** The sender is closing in good order. A goodbye cannot say so while the members regroup. */
  record Closing(Generation.Id known) implements Message {}

  /** Passes on a generation that the store has accepted. */
  record News(Generation generation) implements Message {
    @Override
    public Generation.Id known() {
      return generation.id();
    }
  }
}
