package io.nuvec.distributed.internal.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** One direction of an AES-256-GCM stream, whose nonce counts its messages. Not thread-safe. */
public final class CipherState {
  public static final int TAG_BYTES = 16;

  private static final int KEY_BYTES = 32;
  private static final byte[] NO_DATA = {};

  /** At most 64 GiB under one key, far inside the bounds that AES-GCM is proven for. */
  private static final long REKEY_INTERVAL = 1L << 20;

  static {
    // This is the first handshake, and the rest of forming gives it time.
    CipherWarmUp.start();
  }

  private final Cipher cipher;
  private final ByteBuffer nonceBytes = ByteBuffer.allocate(12);
  private final long rekeyInterval;
  private SecretKeySpec key;
  private long nonce;

  /** The key has 32 bytes, and is never used for another stream. */
  public CipherState(byte[] key) {
    this(key, REKEY_INTERVAL);
  }

  CipherState(byte[] key, long rekeyInterval) {
    this.key = new SecretKeySpec(key, "AES");
    this.rekeyInterval = rekeyInterval;
    try {
      cipher = Cipher.getInstance("AES/GCM/NoPadding");
    } catch (GeneralSecurityException e) {
      throw Primitives.missing(e);
    }
  }

  /** Writes {@code length} + {@link #TAG_BYTES} bytes at {@code sealedOffset}. */
  public void seal(byte[] plain, int length, byte[] sealed, int sealedOffset) {
    try {
      transform(Cipher.ENCRYPT_MODE, NO_DATA, plain, 0, length, sealed, sealedOffset);
    } catch (GeneralSecurityException e) {
      throw Primitives.missing(e);
    }
  }

  public byte[] seal(byte[] plain) {
    return seal(NO_DATA, plain);
  }

  /** Checks and decrypts a message to the start of {@code plain}, and returns its length. */
  public int open(byte[] sealed, int offset, int length, byte[] plain) throws IOException {
    return open(NO_DATA, sealed, offset, length, plain);
  }

  public byte[] open(byte[] sealed) throws IOException {
    return open(NO_DATA, sealed);
  }

  byte[] seal(byte[] associated, byte[] plain) {
    byte[] sealed = new byte[plain.length + TAG_BYTES];
    try {
      transform(Cipher.ENCRYPT_MODE, associated, plain, 0, plain.length, sealed, 0);
    } catch (GeneralSecurityException e) {
      throw Primitives.missing(e);
    }
    return sealed;
  }

  byte[] open(byte[] associated, byte[] sealed) throws IOException {
    byte[] plain = new byte[Math.max(0, sealed.length - TAG_BYTES)];
    open(associated, sealed, 0, sealed.length, plain);
    return plain;
  }

  private int open(byte[] associated, byte[] sealed, int offset, int length, byte[] plain)
      throws IOException {
    try {
      if (length < TAG_BYTES) {
        throw new AEADBadTagException("shorter than a tag");
      }
      return transform(Cipher.DECRYPT_MODE, associated, sealed, offset, length, plain, 0);
    } catch (GeneralSecurityException e) {
      throw new IOException("an encrypted record was altered, repeated or lost on the way", e);
    }
  }

  private int transform(
      int mode, byte[] associated, byte[] input, int offset, int length, byte[] output, int at)
      throws GeneralSecurityException {
    start(mode, nonce);
    if (associated.length > 0) {
      cipher.updateAAD(associated);
    }
    int written = cipher.doFinal(input, offset, length, output, at);
    if (++nonce % rekeyInterval == 0) {
      start(Cipher.ENCRYPT_MODE, -1L);
      key = new SecretKeySpec(cipher.doFinal(new byte[KEY_BYTES]), 0, KEY_BYTES, "AES");
    }
    return written;
  }

  /** Encrypts in many small steps, for {@link CipherWarmUp}. */
  void exercise(byte[] plain, int length, int steps, byte[] output)
      throws GeneralSecurityException {
    start(Cipher.ENCRYPT_MODE, nonce++);
    for (int step = 0; step < steps; step++) {
      cipher.update(plain, 0, length, output, 0);
    }
  }

  private void start(int mode, long counter) throws GeneralSecurityException {
    nonceBytes.putLong(4, counter);
    cipher.init(mode, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonceBytes.array()));
  }
}
