import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Random;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;

/**
 * The JDK's AES-256-GCM alone. A rank of a two-rank all-reduce seals a buffer's worth of bytes and
 * opens as many, so this times both, in records that stay in the cache.
 *
 * <p>Usage: java AesGcm FOLDER RANK
 */
final class AesGcm {
  private static final int RECORD = 64 * 1024;
  private static final int TAG = 16;

  private final Cipher sealer = Cipher.getInstance("AES/GCM/NoPadding");
  private final Cipher opener = Cipher.getInstance("AES/GCM/NoPadding");
  private final ByteBuffer nonce = ByteBuffer.allocate(12);
  private final Random random = new Random();
  private final byte[] plain = new byte[RECORD];
  private final byte[] sealed = new byte[RECORD + TAG];
  private final byte[] opened = new byte[RECORD];
  private final SecretKey key;

  private AesGcm() throws GeneralSecurityException {
    KeyGenerator generator = KeyGenerator.getInstance("AES");
    generator.init(256);
    key = generator.generateKey();
  }

  public static void main(String[] arguments) throws GeneralSecurityException, IOException {
    AesGcm cipher = new AesGcm();
    // The intrinsics come with the top compiler, which many short records bring in soonest.
    for (long end = System.nanoTime() + 1_500_000_000L; System.nanoTime() < end; ) {
      cipher.sealAndOpen(512);
    }
    Sampler.serve(arguments[0], Integer.parseInt(arguments[1]), "", cipher::batch);
  }

  private Sampler.Batch batch(String operation, int bytes, int calls) {
    return new Sampler.Batch() {
      @Override
      public void fill() {
        random.nextBytes(plain);
      }

      @Override
      public void barrier() {}

      @Override
      public void run() {
        for (int call = 0; call < calls; call++) {
          for (int done = 0; done < bytes; done += RECORD) {
            sealAndOpen(Math.min(RECORD, bytes - done));
          }
        }
      }

      /** The last record. Opening has checked each of the others against its tag. */
      @Override
      public void check() {
        int length = Math.min(RECORD, bytes);
        if (!Arrays.equals(plain, 0, length, opened, 0, length)) {
          throw new AssertionError("the opened bytes differ from the sealed ones");
        }
      }
    };
  }

  private void sealAndOpen(int length) {
    nonce.putLong(0, nonce.getLong(0) + 1);
    GCMParameterSpec parameters = new GCMParameterSpec(8 * TAG, nonce.array());
    try {
      sealer.init(Cipher.ENCRYPT_MODE, key, parameters);
      sealer.doFinal(plain, 0, length, sealed);
      opener.init(Cipher.DECRYPT_MODE, key, parameters);
      opener.doFinal(sealed, 0, length + TAG, opened);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
