import io.nuvec.distributed.DType;
import java.io.IOException;

/** {@link Collectives} with bfloat16 on the wire. It is apart because 0.1.0 lacks the method. */
final class Bfloat16Wire {
  public static void main(String[] arguments) throws IOException {
    Collectives.serve(arguments, (group, buffers) -> group.allSumFused(buffers, DType.BFLOAT16));
  }
}
