import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.io.IOException;

/** {@link Collectives} with the operations that 0.1.0 lacks. */
final class NewerCalls implements Collectives.Variant {
  public static void main(String[] arguments) throws IOException {
    Collectives.serve(arguments, new NewerCalls());
  }

  @Override
  public void call(
      Group group, Collectives.Operation operation, TypedBuffer in, TypedBuffer out, int root) {
    switch (operation) {
      case REDUCE -> group.reduce(in, out, ReduceOp.SUM, root);
      case GATHER -> group.gather(in, out, root);
      case SCATTER -> group.scatter(in, out, root);
      default -> group.allToAll(in, out);
    }
  }
}
