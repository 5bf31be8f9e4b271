package io.nuvec.distributed.spring.shard.internal;

import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.spring.internal.Phases;
import io.nuvec.distributed.spring.shard.ShardListener;
import io.nuvec.distributed.spring.template.internal.BeanMethod;
import io.nuvec.distributed.spring.template.internal.Bulletin;
import io.nuvec.distributed.spring.template.internal.Extension;
import io.nuvec.distributed.spring.template.internal.Invoker;
import io.nuvec.distributed.spring.template.internal.Listener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.ResolvableType;

/**
 * Runs the application's {@code Shards} beans on the template, and hands their shards over at
 * shutdown.
 */
public final class ShardHost implements Extension, SmartLifecycle, DisposableBean {
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** A group that stays down for longer has nobody to hand over to. */
  private static final Duration REFORM_LIMIT = Duration.ofSeconds(3);

  private final Map<String, ShardSet> sets = new TreeMap<>();
  private final ConfigurableListableBeanFactory beans;
  private final GroupRuntime runtime;
  private final Invoker invoker;
  private final Logger log;
  private final Set<String> listenerNames = ConcurrentHashMap.newKeySet();
  private volatile boolean running;

  public ShardHost(
      ConfigurableListableBeanFactory beans, GroupRuntime runtime, Invoker invoker, Logger log) {
    this.log = log;
    this.beans = beans;
    this.runtime = runtime;
    this.invoker = invoker;
  }

  /** Takes a bean on, before the template starts. */
  public ShardCalls add(String name, Definition definition) {
    ShardSet set = new ShardSet(name, definition, log);
    sets.put(name, set);
    return new ShardCalls(set, invoker, listenerNames);
  }

  @Override
  public List<Listener> listeners() {
    List<Listener> all = new ArrayList<>();
    for (BeanMethod<ShardListener> method : BeanMethod.findAll(beans, ShardListener.class)) {
      Holder holder = setOf(method).holder;
      all.addAll(new ShardListeners(holder, invoker.payloads()).of(method, stateOf(holder.name)));
    }
    all.forEach(listener -> listenerNames.add(listener.name()));
    return all;
  }

  @Override
  public List<? extends Bulletin> bulletins() {
    return sets();
  }

  @Override
  public void start() {
    running = true;
    sets().forEach(set -> set.holder.setLeaving(false));
  }

  /** A group of fixed size is down without this member, so there is nothing to hand over. */
  @Override
  public void stop() {
    running = false;
    if (!runtime.isElastic()) {
      return;
    }
    long began = System.nanoTime();
    sets().forEach(set -> set.holder.setLeaving(true));
    try {
      for (ShardSet set : sets()) {
        handOver(set, began + set.holder.definition.handOver().toNanos());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  /** Other members' reads need these copies, even while this context is paused. */
  @Override
  public boolean isPauseable() {
    return false;
  }

  @Override
  public int getPhase() {
    return Phases.ON_TEMPLATE;
  }

  @Override
  public void destroy() {
    sets().forEach(ShardSet::close);
  }

  List<ShardSet> sets() {
    return List.copyOf(sets.values());
  }

  /** It outlasts the death of another member, after which this one may hold the only copies. */
  private void handOver(ShardSet set, long deadline) throws InterruptedException {
    Deadline nextGeneration = Deadline.after(REFORM_LIMIT);
    for (ShardSet.View view = set.view(); view != null; view = set.view()) {
      int rank = view.group().rank();
      BitSet left = view.map().toHandOver(rank);
      if (view.group().isUp() && view.map().holdingsOf(rank).leaving() && left.isEmpty()) {
        return;
      }
      if (runtime.isUpOrChanging()) {
        nextGeneration = Deadline.after(REFORM_LIMIT);
      }
      if (nextGeneration.hasPassed() || deadline - System.nanoTime() <= 0) {
        log.warn(
            "This member shuts down before it knows that others have its shards of '{}', so reads may wait for them. {}",
            set.holder.name,
            nextGeneration.hasPassed()
                ? "The group is down."
                : "Give them longer with handOverWithin.");
        return;
      }
      set.awaitChange(view, LOOK_NANOS);
    }
  }

  private ShardSet setOf(BeanMethod<ShardListener> method) {
    String name = method.mark().shards();
    ShardSet set = name.isEmpty() && sets.size() == 1 ? sets().get(0) : sets.get(name);
    if (set == null) {
      throw method.invalid(
          sets.isEmpty()
              ? "needs a bean of type Shards"
              : "must say in 'shards' which it belongs to, of " + sets.keySet());
    }
    return set;
  }

  private ResolvableType stateOf(String bean) {
    return beans.containsBeanDefinition(bean)
        ? beans.getMergedBeanDefinition(bean).getResolvableType().getGeneric()
        : ResolvableType.NONE;
  }
}
