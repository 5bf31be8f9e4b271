package io.nuvec.distributed.spring.shard.internal;

import io.micrometer.observation.ObservationRegistry;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.spring.internal.Preparation;
import io.nuvec.distributed.spring.shard.ShardListener;
import io.nuvec.distributed.spring.template.internal.Dispatcher;
import io.nuvec.distributed.spring.template.internal.Extension;
import io.nuvec.distributed.spring.template.internal.Gate;
import io.nuvec.distributed.spring.template.internal.Invoker;
import io.nuvec.distributed.spring.template.internal.Links;
import io.nuvec.distributed.spring.template.internal.Listeners;
import io.nuvec.distributed.spring.template.internal.Observations;
import io.nuvec.distributed.spring.template.internal.Payloads;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.NOPLogger;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;

/**
 * Goes through a join with a private pair, before the real one. The members serve nothing while
 * they link with a newcomer, and a new JVM would spend most of that time loading classes.
 */
public record Rehearsal(GroupRuntime runtime, Payloads payloads)
    implements SmartInitializingSingleton {
  private static final Logger log = LoggerFactory.getLogger(Rehearsal.class);
  private static final AtomicBoolean doneInThisJvm = new AtomicBoolean();
  private static final Duration LIMIT = Duration.ofSeconds(10);
  private static final int SHARDS = 4;
  private static final int CALLS = 20;

  @Override
  public void afterSingletonsInstantiated() {
    if (runtime instanceof GroupRuntime.Following own
        && own.isElastic()
        && !doneInThisJvm.getAndSet(true)) {
      try {
        own.practise(this::play);
      } catch (RuntimeException e) {
        log.debug("The rehearsal failed, so the members may wait longer at the join", e);
      }
    }
  }

  /** One rank's part, with a template and shards of its own. */
  void play(Communicator rank) {
    DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
    GroupRuntime pair = GroupRuntime.of(rank.handle());
    ObservationRegistry unseen = ObservationRegistry.create();
    unseen.observationConfig().observationHandler(context -> true);
    Observations observations = new Observations(() -> unseen);
    Dispatcher dispatcher =
        new Dispatcher(
            pair,
            Links::open,
            parts -> new Listeners(beans, parts, payloads),
            beans.getBeanProvider(Extension.class),
            new Gate(new Preparation(null), LIMIT),
            observations,
            CALLS);
    ShardHost host =
        new ShardHost(
            beans,
            pair,
            new Invoker(dispatcher, payloads, observations, LIMIT),
            NOPLogger.NOP_LOGGER);
    ShardCalls calls =
        host.add("rehearsal", new Definition(SHARDS, shard -> shard, 1, 1, Duration.ZERO));
    beans.registerSingleton("host", host);
    beans.registerSingleton("part", new Part());
    dispatcher.start();
    try {
      for (int call = 0; call < CALLS; call++) {
        calls.invokeEach("echo", new Line(call), Line.class, null);
        calls.update(call, "echo", new Line(call), null);
      }
      rank.handle().barrier();
    } finally {
      dispatcher.stop();
      host.destroy();
    }
  }

  record Line(int number) {}

  static final class Part {
    @ShardListener("echo")
    Line echo(Object shard, Line line) {
      return line;
    }
  }
}
