package io.nuvec.distributed.internal.elastic;

import java.util.List;

/**
 * What processes say to each other about membership. Any message may be lost, late or repeated.
 * Each travels on a connection that its sender dialled, so a ping and its pong prove that both
 * processes can dial each other.
 */
sealed interface Message {
  /** The newest generation that the sender knows. Whoever knows a newer one answers with it. */
  long known();

  /**
   * Asks for a {@link Pong}.
   *
   * @param failed whether the sender is a member and that generation has ended for it
   * @param alsoPing whom the receiver should ping in turn, and report on in later pongs
   */
  record Ping(long known, boolean failed, List<Contact> alsoPing) implements Message {}

  /**
   * The answer to a ping or an application.
   *
   * @param hears who has lately answered the sender, of the leader and those asked about
   */
  record Pong(long known, Seniority seniority, List<Long> hears) implements Message {}

  /** Asks for a place. The sender has had a pong from every member of that generation. */
  record Apply(long known, Seniority seniority) implements Message {}

  /** Passes on a generation that the store has accepted. */
  record News(Generation generation) implements Message {
    @Override
    public long known() {
      return generation.number();
    }
  }
}
