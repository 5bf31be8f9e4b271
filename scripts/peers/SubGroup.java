import io.nuvec.distributed.Group;
import java.io.IOException;

/** {@link Collectives} in a sub-group of all ranks. */
final class SubGroup implements Collectives.Variant {
  public static void main(String[] arguments) throws IOException {
    Collectives.serve(arguments, new SubGroup());
  }

  @Override
  public Group groupOf(Group all) {
    return all.split(0, 0);
  }
}
