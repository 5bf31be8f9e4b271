package io.nuvec.distributed.spring.template;

/**
 * A member lacks the listener, cannot read the request, or would drop a field of it that holds a
 * value. The listener has run nowhere. After a rolling update the same request may work.
 */
public final class IncompatibleMemberException extends ListenerFailedException {
  /** Creates one for the member of that rank. */
  public IncompatibleMemberException(int rank, String message) {
    super(rank, message, null);
  }
}
