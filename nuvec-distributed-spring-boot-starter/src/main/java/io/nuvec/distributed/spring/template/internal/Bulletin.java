package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.internal.group.Communicator;
import java.net.ProtocolException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A piece of this member's state that it keeps all members told of. All hear the same news in the
 * same order, so they can decide alike. The methods run on the thread that drives the {@link
 * Rounds}, and must not block.
 */
public abstract class Bulletin {
  /** Bulletins of one topic hear each other. A member may lack it. */
  final String topic;

  private final AtomicBoolean changed = new AtomicBoolean();
  private volatile Runnable wake = () -> {};

  protected Bulletin(String topic) {
    this.topic = topic;
  }

  /** What it says first on new links. No listener runs on them before {@link #greeted}. */
  protected abstract byte[] greeting(Communicator group);

  /** Takes all greetings, by rank. The {@code meeting} is a random id of these links. */
  protected abstract void greeted(Communicator group, long meeting, Map<Integer, byte[]> greetings)
      throws ProtocolException;

  /** What it says after {@link #changed}. */
  protected abstract byte[] news();

  /** Takes one round's news by rank, this member's own included. */
  protected abstract void heard(Map<Integer, byte[]> news) throws ProtocolException;

  /** Has the next round carry its {@link #news}. Safe from any thread. */
  protected final void changed() {
    changed.set(true);
    wake.run();
  }

  final void onChange(Runnable action) {
    wake = action;
  }

  final boolean takeChange() {
    return changed.get() && changed.getAndSet(false);
  }
}
