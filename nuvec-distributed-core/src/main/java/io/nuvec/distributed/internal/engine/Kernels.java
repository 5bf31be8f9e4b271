package io.nuvec.distributed.internal.engine;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Which kernels this JVM runs. All give the same bits, so ranks need not agree. */
public final class Kernels {
  public static final String VECTOR_MODULE = "jdk.incubator.vector";

  /** From here on, the Vector API works on memory segments and float16 conversions vectorize. */
  public static final int FIRST_JDK = 21;

  private static final Logger log = LoggerFactory.getLogger(Kernels.class);

  /** Without the C2 compiler, either is many times slower than plain loops. */
  private static final boolean LATER_JDK = Runtime.version().feature() >= FIRST_JDK && hasC2();

  static final boolean JDK_FLOAT16 = LATER_JDK;

  static final boolean VECTOR =
      LATER_JDK && ModuleLayer.boot().findModule(VECTOR_MODULE).isPresent() && vectorsWork();

  private Kernels() {}

  /** For people: {@code vector} or {@code array}. */
  public static String name() {
    return VECTOR ? "vector" : "array";
  }

  public static boolean areVector() {
    return VECTOR;
  }

  private static boolean hasC2() {
    String mode = System.getProperty("java.vm.info", "");
    return System.getProperty("java.vm.name", "").contains("Server VM")
        && !mode.contains("interpreted")
        && !mode.contains("emulated-client");
  }

  private static boolean vectorsWork() {
    try {
      return VectorApi.BYTES >= 16;
    } catch (LinkageError e) {
      // The API is incubating, so a later JDK may change it.
      log.warn("Sums will not use the Vector API: {}", e.getMessage());
      return false;
    }
  }
}
