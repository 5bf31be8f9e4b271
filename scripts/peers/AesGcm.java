import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Random;
import java.util.StringJoiner;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;

/**
 * The JDK's AES-256-GCM alone. A rank of a two-rank all-reduce seals a buffer's worth of bytes and
 * opens as many, so this times both, in records that stay in the cache.
 *
 * <p>Usage: java AesGcm BYTES...
 */
final class AesGcm {
  private static final int RECORD = 64 * 1024;
  private static final int TAG = 16;
  private static final int SAMPLES = 15;

  private final Cipher sealer = Cipher.getInstance("AES/GCM/NoPadding");
  private final Cipher opener = Cipher.getInstance("AES/GCM/NoPadding");
  private final ByteBuffer nonce = ByteBuffer.allocate(12);
  private final byte[] plain = new byte[RECORD];
  private final byte[] sealed = new byte[RECORD + TAG];
  private final byte[] opened = new byte[RECORD];
  private final SecretKey key;

  private AesGcm() throws GeneralSecurityException {
    KeyGenerator generator = KeyGenerator.getInstance("AES");
    generator.init(256);
    key = generator.generateKey();
  }

  public static void main(String[] sizes) throws GeneralSecurityException {
    AesGcm cipher = new AesGcm();
    // The intrinsics come with the top compiler, which many short records bring in soonest.
    for (long end = System.nanoTime() + 1_500_000_000L; System.nanoTime() < end; ) {
      cipher.sealAndOpen(512);
    }
    StringJoiner rows = new StringJoiner(",", "{\"rows\":[", "]}");
    for (String size : sizes) {
      double[] micros = new double[SAMPLES];
      for (int i = -SAMPLES; i < SAMPLES; i++) {
        micros[Math.max(i, 0)] = cipher.sample(Long.parseLong(size));
      }
      Arrays.sort(micros);
      rows.add(
          "{\"type\":\"float32\",\"bytes\":%s,\"medianMicros\":%s,\"wrong\":0}"
              .formatted(size, micros[SAMPLES / 2]));
    }
    System.out.println(rows);
  }

  private double sample(long bytes) throws GeneralSecurityException {
    new Random().nextBytes(plain);
    long start = System.nanoTime();
    for (long done = 0; done < bytes; done += RECORD) {
      sealAndOpen((int) Math.min(RECORD, bytes - done));
    }
    long end = System.nanoTime();
    int length = (int) Math.min(RECORD, bytes);
    if (!Arrays.equals(plain, 0, length, opened, 0, length)) {
      throw new IllegalStateException("the opened bytes differ from the sealed ones");
    }
    return (end - start) / 1e3;
  }

  private void sealAndOpen(int length) throws GeneralSecurityException {
    nonce.putLong(0, nonce.getLong(0) + 1);
    GCMParameterSpec parameters = new GCMParameterSpec(8 * TAG, nonce.array());
    sealer.init(Cipher.ENCRYPT_MODE, key, parameters);
    sealer.doFinal(plain, 0, length, sealed);
    opener.init(Cipher.DECRYPT_MODE, key, parameters);
    opener.doFinal(sealed, 0, length + TAG, opened);
  }
}
