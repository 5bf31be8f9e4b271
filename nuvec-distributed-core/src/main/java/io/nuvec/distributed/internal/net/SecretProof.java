package io.nuvec.distributed.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.internal.config.Secret;
import java.security.MessageDigest;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * How two processes of an elastic group show each other that they know a secret, without sending
 * it. A proof holds for one end of one connection, so a recorded one is of no use.
 *
 * @param binding what both ends have seen of this connection, with fresh random bytes from each
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
record SecretProof(byte[] binding) {
  byte[] ofDialler(Secret secret) {
    return prove(secret, "dialler");
  }

  byte[] ofAcceptor(Secret secret) {
    return prove(secret, "acceptor");
  }

  /** The candidate that a dialler has proved, if any. */
  @Nullable Secret find(Collection<Secret> candidates, byte[] diallersProof) {
    return candidates.stream()
        .filter(candidate -> MessageDigest.isEqual(ofDialler(candidate), diallersProof))
        .findFirst()
        .orElse(null);
  }

  private byte[] prove(Secret secret, String end) {
    byte[] key = new String(secret.reveal()).getBytes(UTF_8);
    return Primitives.hmac(key, end.getBytes(UTF_8), binding);
  }
}
