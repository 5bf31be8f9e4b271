package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import io.nuvec.distributed.DistributedConfigurationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NativeVerbsTest {
  @Test
  void aMissingLibraryIsNamedWithTheWayToGetIt() {
    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> new NativeVerbs(Platform.LINUX, "libnuvec-absent.so.1"))
        .withMessageContainingAll("libnuvec-absent.so.1", "Install rdma-core");
  }

  @Test
  void aCallThroughAPointerPassesItsArgumentsAndKeepsTheResultsSign() {
    Pointer memcmp = NativeLibrary.getInstance("c").getFunction("memcmp");
    PointerCall compare = new PointerCall(Pointer.nativeValue(memcmp));
    NativeBlock block = new NativeBlock(16);
    block.bytes.put(11, (byte) 1);

    assertThat(compare.call(block.address, block.address + 8, 3)).isZero();
    assertThat(compare.call(block.address, block.address + 8, 4)).isNegative();
    assertThat(compare.call(block.address + 8, block.address, 4)).isPositive();
    assertThat(block.bytes.get(11)).isOne();
  }

  @ParameterizedTest
  @CsvSource({
    "Linux, 6.1.0, LINUX",
    "Mac OS X, 26.2, EARLY_MACOS",
    "Mac OS X, 26.2.9, EARLY_MACOS",
    "Mac OS X, 16.0, EARLY_MACOS",
    "Mac OS X, unknown, EARLY_MACOS",
    "Mac OS X, 26.3, MACOS",
    "Mac OS X, 26.10.1, MACOS",
    "Mac OS X, 27, MACOS"
  })
  void largeMessagesAreUsedOnlyWhereKnownToWork(String name, String version, Platform platform) {
    assertThat(Platform.of(name, version)).isEqualTo(platform);
  }
}
