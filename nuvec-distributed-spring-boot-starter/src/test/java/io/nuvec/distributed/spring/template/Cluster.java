package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.spring.NuvecDistributedAutoConfiguration;
import io.nuvec.distributed.spring.shard.ShardsAutoConfiguration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Applications in this JVM, one a rank, that are connected by real sockets. */
public final class Cluster implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(30);

  @ImportAutoConfiguration({
    NuvecDistributedAutoConfiguration.class,
    GroupTemplateAutoConfiguration.class,
    ShardsAutoConfiguration.class
  })
  static class Starter {}

  private final List<ConfigurableApplicationContext> contexts = new ArrayList<>();
  private final IntFunction<SpringApplicationBuilder> applications;

  private Cluster(int size, IntFunction<SpringApplicationBuilder> applications) {
    this.applications = applications;
    IntStream.range(0, size).forEach(rank -> contexts.add(applications.apply(rank).run()));
    awaitUp();
  }

  static Cluster of(int size, Class<?> listeners, String... properties) {
    return of(size, false, rank -> listeners, properties);
  }

  /** With {@code neighboursOnly}, a rank knows no address but its own and its right neighbour's. */
  static Cluster of(
      int size, boolean neighboursOnly, IntFunction<Class<?>> listeners, String... properties) {
    List<Integer> ports = Stream.generate(FreePorts::next).limit(size).toList();
    return new Cluster(
        size,
        rank -> {
          String hosts =
              IntStream.range(0, size)
                  .map(
                      peer ->
                          neighboursOnly && peer != rank && peer != (rank + 1) % size
                              ? 0
                              : ports.get(peer))
                  .mapToObj(port -> "127.0.0.1:" + port)
                  .collect(Collectors.joining(","));
          return application(listeners.apply(rank))
              .properties(properties)
              .properties(
                  "nuvec.distributed.startup=background",
                  "nuvec.distributed.rank=" + rank,
                  "nuvec.distributed.ring.hosts=" + hosts);
        });
  }

  public static SpringApplicationBuilder application(Class<?> listeners) {
    return new SpringApplicationBuilder(Starter.class, listeners)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .logStartupInfo(false)
        .registerShutdownHook(false);
  }

  GroupTemplate template(int rank) {
    return bean(rank, GroupTemplate.class);
  }

  <T> T bean(int rank, Class<T> type) {
    return contexts.get(rank).getBean(type);
  }

  void stop(int rank) {
    contexts.get(rank).close();
  }

  void restart(int rank) {
    contexts.set(rank, applications.apply(rank).run());
    awaitUp();
  }

  @Override
  public void close() {
    contexts.forEach(ConfigurableApplicationContext::close);
  }

  private void awaitUp() {
    contexts.forEach(context -> context.getBean(Group.class).current(PATIENCE));
  }
}
