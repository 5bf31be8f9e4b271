import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.io.IOException;
import java.util.List;

/** {@link Collectives} with bfloat16 on the wire. */
final class Bfloat16Wire implements Collectives.Variant {
  public static void main(String[] arguments) throws IOException {
    Collectives.serve(arguments, new Bfloat16Wire());
  }

  @Override
  public void fusedSum(Group group, List<TypedBuffer> buffers) {
    group.allSumFused(buffers, DType.BFLOAT16);
  }
}
