package io.nuvec.distributed.spring.shard.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.util.Encoder;
import io.nuvec.distributed.spring.shard.ShardListener;
import io.nuvec.distributed.spring.template.internal.BeanMethod;
import io.nuvec.distributed.spring.template.internal.Content;
import io.nuvec.distributed.spring.template.internal.Listener;
import io.nuvec.distributed.spring.template.internal.Payload;
import io.nuvec.distributed.spring.template.internal.Payloads;
import java.lang.reflect.Type;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Turns {@link ShardListener} methods into the template's listeners. A method that returns
 * something becomes two: a concurrent one for reads, and an ordered one for updates.
 */
record ShardListeners(Holder holder, Payloads payloads) {
  static String readName(String shards, String listener) {
    return shards + "/" + listener;
  }

  static String updateName(String shards, String listener) {
    return readName(shards, listener) + "/update";
  }

  /** Throws an {@link IllegalStateException} if the method cannot be a listener of such states. */
  List<Listener> of(BeanMethod<ShardListener> method, ResolvableType state) {
    List<Type> parameters = method.parameters();
    if (parameters.isEmpty() || parameters.size() > 2 || parameters.contains(Group.class)) {
      throw method.invalid("must take the shard's state, and then at most one request");
    }
    Class<?> taken = ResolvableType.forType(parameters.get(0)).toClass();
    if (!ClassUtils.isAssignable(taken, state.toClass())
        && !state.toClass().isAssignableFrom(taken)) {
      throw method.invalid(
          "must take the state of '%s' first, which is a %s".formatted(holder.name, state));
    }
    String name = method.mark().value();
    Type request = parameters.size() == 2 ? parameters.get(1) : null;
    int concurrency = method.checkConcurrency(method.mark().concurrency(), 1);
    Listener update =
        new Listener(
            updateName(holder.name, name),
            method,
            0,
            false,
            request,
            (content, rank, group) -> update(method, content));
    Listener read =
        new Listener(
            readName(holder.name, name),
            method,
            concurrency,
            false,
            request,
            (content, rank, group) -> read(method, content, rank));
    return method.result().equals(void.class) ? List.of(update) : List.of(read, update);
  }

  /**
   * Leaves out shards that have moved, or for which the message has no room. The caller asks for
   * those again.
   */
  private byte[] read(BeanMethod<?> method, Content content, int rank) throws Throwable {
    BitSet shards = ShardMessages.shardsOf(content.route(), rank, holder.definition.count());
    if (shards.isEmpty()) {
      return new byte[0];
    }
    Copy.Work listener = bind(method, content.payload());
    Copy.Read<Payload> read = state -> payloads.writeToSend(listener.on(state), "result");
    Encoder results = new Encoder();
    long bytes = 0;
    for (int shard = shards.nextSetBit(0); shard >= 0; shard = shards.nextSetBit(shard + 1)) {
      Payload result = holder.copies.read(shard, read).orElse(null);
      if (result != null) {
        long more = result.bytes().length + ShardMessages.RESULT_OVERHEAD;
        if (bytes > 0 && bytes + more > payloads.limit()) {
          break;
        }
        bytes += more;
        ShardMessages.addResult(results, shard, result);
      }
    }
    return results.toBytes();
  }

  private @Nullable Object update(BeanMethod<?> method, Content content) throws Throwable {
    Payload request = content.payload();
    holder.update(
        ShardMessages.hashOf(content.route()),
        state -> bind(method, request.copy()).on(state),
        request.bytes().length);
    return null;
  }

  private Copy.Work bind(BeanMethod<?> method, Payload request) {
    if (method.parameters().size() == 1) {
      return state -> method.call(state);
    }
    Object argument = payloads.read(request, method.parameters().get(1), "request");
    return state -> method.call(state, argument);
  }
}
