import io.nuvec.distributed.Group;
import io.nuvec.distributed.registry.Distributed;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** One of two ranks, which says that it is ready once it has a sum. Usage: java FirstSum FOLDER */
final class FirstSum {
  public static void main(String[] arguments) throws IOException {
    try (Group group = Distributed.init()) {
      float[] values = {group.rank() + 1, 2};
      group.allSum(values);
      if (values[0] != 3 || values[1] != 4) {
        throw new AssertionError("a wrong sum");
      }
      // The first + on strings would add tens of milliseconds.
      String rank = Integer.toString(group.rank());
      try (InputStream in = new FileInputStream(arguments[0].concat("/in.").concat(rank));
          OutputStream out = new FileOutputStream(arguments[0].concat("/out.").concat(rank))) {
        out.write(group.health().peers().get(0).transport().concat("\n").getBytes());
        in.read();
      }
    }
  }
}
