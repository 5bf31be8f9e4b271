package io.nuvec.distributed.internal.net;

import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPrivateKeySpec;
import java.security.spec.XECPublicKeySpec;
import javax.crypto.KeyAgreement;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The JDK's SHA-256, HMAC, X25519 and randomness, on plain bytes. */
public final class Primitives {
  static final int DH_BYTES = 32;

  private static final SecureRandom RANDOM = new SecureRandom();
  private static final BigInteger BASE_POINT = BigInteger.valueOf(9);

  private Primitives() {}

  public static byte[] randomBytes(int count) {
    byte[] bytes = new byte[count];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  public static long randomLong() {
    return RANDOM.nextLong();
  }

  public static byte[] sha256(byte[]... parts) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      for (byte[] part : parts) {
        digest.update(part);
      }
      return digest.digest();
    } catch (GeneralSecurityException e) {
      throw missing(e);
    }
  }

  public static byte[] hmac(byte[] key, byte[]... parts) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      for (byte[] part : parts) {
        mac.update(part);
      }
      return mac.doFinal();
    } catch (GeneralSecurityException e) {
      throw missing(e);
    }
  }

  static byte[] publicKey(byte[] privateKey) {
    try {
      return multiply(privateKey, BASE_POINT);
    } catch (GeneralSecurityException e) {
      throw missing(e);
    }
  }

  static byte[] agree(byte[] privateKey, byte[] publicKey) throws IOException {
    byte[] bigEndian = new byte[DH_BYTES];
    for (int i = 0; i < DH_BYTES; i++) {
      bigEndian[i] = publicKey[DH_BYTES - 1 - i];
    }
    try {
      return multiply(privateKey, new BigInteger(1, bigEndian).clearBit(255));
    } catch (InvalidKeyException e) {
      throw new IOException("the peer's ephemeral key is not valid", e);
    } catch (GeneralSecurityException e) {
      throw missing(e);
    }
  }

  static IllegalStateException missing(GeneralSecurityException cause) {
    return new IllegalStateException(
        "Encryption needs X25519, AES-GCM, SHA-256 and PBKDF2 from this JVM's security"
            + " providers",
        cause);
  }

  private static byte[] multiply(byte[] scalar, BigInteger point) throws GeneralSecurityException {
    KeyFactory keys = KeyFactory.getInstance("XDH");
    KeyAgreement agreement = KeyAgreement.getInstance("XDH");
    agreement.init(keys.generatePrivate(new XECPrivateKeySpec(NamedParameterSpec.X25519, scalar)));
    agreement.doPhase(
        keys.generatePublic(new XECPublicKeySpec(NamedParameterSpec.X25519, point)), true);
    return agreement.generateSecret();
  }
}
