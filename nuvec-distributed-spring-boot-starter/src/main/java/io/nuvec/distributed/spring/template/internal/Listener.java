package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.GroupListener;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What runs on every rank when its name is invoked.
 *
 * @param concurrency 0 for one that takes its turn in the common order
 * @param requestType null if it takes no request
 */
public record Listener(
    String name,
    BeanMethod<?> method,
    int concurrency,
    boolean interruptible,
    @Nullable Type requestType,
    Handler handler) {

  /** This rank's part in an invocation. */
  public interface Handler {
    /** Gives the result, and throws whatever the application's method throws. */
    @Nullable Object handle(Content content, int rank, @Nullable Group group) throws Throwable;
  }

  /** Throws an {@link IllegalStateException} if the method cannot be a listener. */
  static Listener of(BeanMethod<GroupListener> method, Payloads payloads) {
    List<Type> parameters = method.parameters();
    List<Type> requests = parameters.stream().filter(type -> !type.equals(Group.class)).toList();
    if (requests.size() > 1 || parameters.size() - requests.size() > 1) {
      throw method.invalid("may take only one request and one Group. Put the rest in a record");
    }
    Handler handler =
        (content, rank, group) -> {
          @Nullable Object[] arguments = new Object[parameters.size()];
          for (int i = 0; i < arguments.length; i++) {
            Type type = parameters.get(i);
            arguments[i] =
                type.equals(Group.class)
                    ? group
                    : payloads.read(content.payload(), type, "request");
          }
          return method.call(arguments);
        };
    GroupListener mark = method.mark();
    return new Listener(
        mark.value(),
        method,
        method.checkConcurrency(mark.concurrency(), 0),
        mark.interruptible(),
        requests.isEmpty() ? null : requests.get(0),
        handler);
  }

  boolean takesGroup() {
    return method.parameters().contains(Group.class);
  }
}
