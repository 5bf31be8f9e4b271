package io.nuvec.distributed.internal.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nuvec.distributed.internal.config.Secret;
import java.security.GeneralSecurityException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** Stretches a secret, once per process, so that guessing it from a recorded handshake is slow. */
public final class PresharedKeys {
  private static final byte[] SALT = "nuvec-distributed psk 1".getBytes(US_ASCII);
  private static final int ITERATIONS = 100_000;
  private static final Map<Secret, byte[]> stretched = new ConcurrentHashMap<>();

  private PresharedKeys() {}

  public static byte[] of(Secret secret) {
    return stretched.computeIfAbsent(secret, PresharedKeys::stretch).clone();
  }

  private static byte[] stretch(Secret secret) {
    try {
      return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
          .generateSecret(new PBEKeySpec(secret.reveal(), SALT, ITERATIONS, 256))
          .getEncoded();
    } catch (GeneralSecurityException e) {
      throw Primitives.missing(e);
    }
  }
}
