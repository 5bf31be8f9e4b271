package io.nuvec.distributed.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.support.Fuzz;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class NoiseTest {
  private static final Path VECTOR = Path.of("../../shared/data/noise-nnpsk0.json");
  private static final byte[] KEY = HexFormat.of().parseHex("5a".repeat(32));
  private static final byte[] TEXT = "gradients".getBytes(UTF_8);
  private static final byte[] NONE = {};

  @Test
  void matchesThePublishedVector() throws IOException {
    assumeTrue(Files.exists(VECTOR), "the vector is not at " + VECTOR);
    String json = Files.readString(VECTOR);
    NoiseHandshake initiator = fromVector(json, "init");
    NoiseHandshake responder = fromVector(json, "resp");
    List<byte[]> payloads = values(json, "payload");
    List<byte[]> messages = values(json, "ciphertext");
    assertThat(messages).hasSize(6);

    assertThat(initiator.write(payloads.get(0))).isEqualTo(messages.get(0));
    assertThat(responder.read(messages.get(0))).isEqualTo(payloads.get(0));
    assertThat(responder.write(payloads.get(1))).isEqualTo(messages.get(1));
    assertThat(initiator.read(messages.get(1))).isEqualTo(payloads.get(1));
    assertThat(initiator.hash())
        .isEqualTo(responder.hash())
        .isEqualTo(values(json, "handshake_hash").get(0));

    List<Ciphers> ends = List.of(initiator.split(), responder.split());
    for (int i = 2; i < messages.size(); i++) {
      assertThat(ends.get(i % 2).sending().seal(payloads.get(i))).isEqualTo(messages.get(i));
      assertThat(ends.get(1 - i % 2).receiving().open(messages.get(i))).isEqualTo(payloads.get(i));
    }
  }

  @Test
  void needsTheSameKeyAndPrologue() throws IOException {
    byte[] first = new NoiseHandshake(true, KEY, TEXT).write(NONE);
    assertThat(new NoiseHandshake(false, KEY, TEXT).read(first)).isEmpty();
    assertThatIOException().isThrownBy(() -> new NoiseHandshake(false, KEY, NONE).read(first));
    assertThatIOException()
        .isThrownBy(() -> new NoiseHandshake(false, new byte[32], TEXT).read(first));
  }

  @Test
  void refusesAnEphemeralKeyOfLowOrder() {
    assertThatIOException()
        .isThrownBy(() -> Primitives.agree(KEY, new byte[32]))
        .withMessageContaining("not valid");
  }

  @Test
  void bothEndsChangeKeysInStep() throws IOException {
    CipherState sending = new CipherState(KEY, 3);
    CipherState receiving = new CipherState(KEY, 3);
    CipherState unchanging = new CipherState(KEY);
    for (int i = 0; i < 10; i++) {
      byte[] sealed = sending.seal(TEXT);
      assertThat(Arrays.equals(sealed, unchanging.seal(TEXT))).isEqualTo(i < 3);
      assertThat(receiving.open(sealed)).isEqualTo(TEXT);
    }
  }

  @Test
  void refusesARepeatedOrSkippedMessage() throws IOException {
    CipherState sending = new CipherState(KEY);
    CipherState receiving = new CipherState(KEY);
    byte[] first = sending.seal(TEXT);
    receiving.open(first);
    assertThatIOException().isThrownBy(() -> receiving.open(first));
    assertThatIOException().isThrownBy(() -> new CipherState(KEY).open(sending.seal(TEXT)));
  }

  /** The expected bytes are from Python's {@code hashlib.pbkdf2_hmac}. */
  @Test
  void stretchesTheSecretAsEveryReleaseMust() {
    assertThat(PresharedKeys.of(new Secret("a secret of some length, café")))
        .asHexString()
        .isEqualToIgnoringCase("417f41aa7b7efd7ba5cc9367e79f937ba3e4bae2e767b1d2890029e1ac9292ba");
  }

  @Property(tries = 100, seed = "1")
  void acceptsNoAlteredHandshake(@ForAll long seed) throws IOException {
    byte[] valid = new NoiseHandshake(true, KEY, TEXT, KEY).write(NONE);
    byte[] altered = Fuzz.mutate(valid, seed);
    if (!Arrays.equals(altered, valid)) {
      assertThatIOException().isThrownBy(() -> new NoiseHandshake(false, KEY, TEXT).read(altered));
    }
  }

  private static NoiseHandshake fromVector(String json, String side) {
    return new NoiseHandshake(
        side.equals("init"),
        values(json, side + "_psks").get(0),
        values(json, side + "_prologue").get(0),
        values(json, side + "_ephemeral").get(0));
  }

  private static List<byte[]> values(String json, String name) {
    return Pattern.compile("\"" + name + "\":[\\s\\[]*\"(\\p{XDigit}*)\"")
        .matcher(json)
        .results()
        .map(match -> HexFormat.of().parseHex(match.group(1)))
        .toList();
  }
}
