package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.util.Threads;
import java.io.IOException;
import java.security.GeneralSecurityException;

/**
 * Gets the JDK's AES-GCM compiled ahead of the first large message. It uses the processor's
 * instructions, and is some forty times as quick, only once it has been called thousands of times.
 * On full records that would take seconds.
 */
final class CipherWarmUp {
  /** A few times what an idle compiler needs. Those after it has finished cost little. */
  private static final int ROUNDS = 400;

  private static final int STEPS = 100;
  private static final int BLOCK = 16;

  /** From here on, newer JDKs encrypt and hash in one pass. */
  private static final int LONG_RUN = 512;

  private CipherWarmUp() {}

  static void start() {
    // With -XX:TieredStopAtLevel=1 no number of calls would help.
    if (!System.getProperty("java.vm.info", "").contains("emulated-client")) {

      Threads.start("nuvec-cipher", CipherWarmUp::run);
    }
  }

  /** Encrypts only zeros, under a key of zeros, and keeps nothing. */
  private static void run() {
    byte[] key = new byte[32];
    CipherState exercised = new CipherState(key);
    CipherState sending = new CipherState(key);
    CipherState receiving = new CipherState(key);
    byte[] plain = new byte[4 * LONG_RUN];
    byte[] sealed = new byte[plain.length];
    try {
      for (int round = 0; round < 2 * ROUNDS; round++) {
        // Single blocks compile the inner methods soonest. Longer runs then reach the outer ones.
        exercised.exercise(plain, round < ROUNDS ? BLOCK : LONG_RUN + BLOCK, STEPS, sealed);
        // Code that has not seen every kind of length would be thrown away at the first new one.
        int length = round * 37 % (3 * LONG_RUN);
        sending.seal(plain, length, sealed, 0);
        receiving.open(sealed, 0, length + CipherState.TAG_BYTES, plain);
      }
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException("this JVM's AES-GCM does not work", e);
    }
  }
}
