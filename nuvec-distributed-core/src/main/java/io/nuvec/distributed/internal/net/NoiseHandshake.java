package io.nuvec.distributed.internal.net;

import static io.nuvec.distributed.internal.net.Primitives.DH_BYTES;
import static io.nuvec.distributed.internal.net.Primitives.hmac;
import static io.nuvec.distributed.internal.net.Primitives.sha256;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.util.Arrays;

/**
 * One end of {@code Noise_NNpsk0_25519_AESGCM_SHA256}.
 *
 * <pre>
 * initiator: psk, e
 * responder: e, ee
 * </pre>
 *
 * Each end calls {@link #write} and {@link #read} once, in that order for the initiator, and then
 * {@link #split}.
 */
public final class NoiseHandshake {
  /** Exactly as long as a hash, so Noise takes it unhashed as the first state. */
  private static final byte[] NAME = "Noise_NNpsk0_25519_AESGCM_SHA256".getBytes(US_ASCII);

  private final boolean initiator;
  private final byte[] ephemeral;
  private byte[] remoteEphemeral = {};
  private byte[] chainingKey = NAME;
  private byte[] hash;
  private byte[] messageKey = {};

  public NoiseHandshake(boolean initiator, byte[] presharedKey, byte[] prologue) {
    this(initiator, presharedKey, prologue, Primitives.randomBytes(DH_BYTES));
  }

  NoiseHandshake(boolean initiator, byte[] presharedKey, byte[] prologue, byte[] ephemeral) {
    this.initiator = initiator;
    this.ephemeral = ephemeral;
    byte[][] derived = derive(presharedKey);
    chainingKey = derived[0];
    hash = sha256(sha256(NAME, prologue), derived[1]);
  }

  public byte[] write(byte[] payload) throws IOException {
    byte[] publicKey = Primitives.publicKey(ephemeral);
    mixEphemeral(publicKey, /* secondMessage= */ !initiator);
    byte[] sealed = new CipherState(messageKey).seal(hash, payload);
    hash = sha256(hash, sealed);
    byte[] message = Arrays.copyOf(publicKey, DH_BYTES + sealed.length);
    System.arraycopy(sealed, 0, message, DH_BYTES, sealed.length);
    return message;
  }

  /** Returns the payload, or throws if the other end's key or prologue is not ours. */
  public byte[] read(byte[] message) throws IOException {
    if (message.length < DH_BYTES) {
      throw new IOException("the handshake message is too short");
    }
    remoteEphemeral = Arrays.copyOf(message, DH_BYTES);
    mixEphemeral(remoteEphemeral, /* secondMessage= */ initiator);
    byte[] sealed = Arrays.copyOfRange(message, DH_BYTES, message.length);
    byte[] payload = new CipherState(messageKey).open(hash, sealed);
    hash = sha256(hash, sealed);
    return payload;
  }

  public Ciphers split() {
    byte[][] keys = derive(new byte[0]);
    return new Ciphers(
        new CipherState(keys[initiator ? 0 : 1]), new CipherState(keys[initiator ? 1 : 0]));
  }

  byte[] hash() {
    return hash.clone();
  }

  private void mixEphemeral(byte[] publicKey, boolean secondMessage) throws IOException {
    hash = sha256(hash, publicKey);
    mixKey(publicKey);
    if (secondMessage) {
      mixKey(Primitives.agree(ephemeral, remoteEphemeral));
    }
  }

  private void mixKey(byte[] material) {
    byte[][] derived = derive(material);
    chainingKey = derived[0];
    messageKey = derived[1];
  }

  /** The first two outputs of HKDF; this pattern replaces the third before it could be used. */
  private byte[][] derive(byte[] material) {
    byte[] extracted = hmac(chainingKey, material);
    byte[] first = hmac(extracted, new byte[] {1});
    return new byte[][] {first, hmac(extracted, first, new byte[] {2})};
  }
}
