package io.nuvec.distributed.spring;

import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.actuate.GroupActuatorAutoConfiguration;
import io.nuvec.distributed.spring.shard.ShardsAutoConfiguration;
import io.nuvec.distributed.spring.template.GroupTemplateAutoConfiguration;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.ConfigurableApplicationContext;

/** Applications in this JVM that form an elastic group on a folder, over real sockets. */
public final class Instances implements AutoCloseable {
  @ImportAutoConfiguration({
    NuvecDistributedAutoConfiguration.class,
    GroupTemplateAutoConfiguration.class,
    ShardsAutoConfiguration.class,
    GroupActuatorAutoConfiguration.class
  })
  static class Starter {}

  private final Path folder;
  private final Class<?>[] beans;
  private final List<ConfigurableApplicationContext> contexts = new CopyOnWriteArrayList<>();

  public Instances(Path folder, Class<?>... beans) {
    this.folder = folder;
    this.beans = beans;
  }

  public static ConditionFactory eventually() {
    return await().atMost(Duration.ofSeconds(60)).pollInterval(Duration.ofMillis(10));
  }

  /** Returns while it is still joining. Settings are named without {@code nuvec.distributed.}. */
  public ConfigurableApplicationContext start(String id, String... settings) {
    return start(id, Starter.class, settings);
  }

  /** With beans that only this instance has, as if it were of another version. */
  public ConfigurableApplicationContext start(String id, Class<?> own, String... settings) {
    SpringApplicationBuilder application =
        new SpringApplicationBuilder(Starter.class)
            .sources(own)
            .sources(beans)
            .web(WebApplicationType.NONE)
            .bannerMode(Banner.Mode.OFF)
            .logStartupInfo(false)
            .registerShutdownHook(false)
            .properties(
                "nuvec.distributed.elastic.store=file:" + folder,
                "nuvec.distributed.elastic.join-delay=0",
                "nuvec.distributed.elastic.member-id=" + id,
                "nuvec.distributed.ring.advertise=127.0.0.1");
    List.of(settings).forEach(setting -> application.properties("nuvec.distributed." + setting));
    ConfigurableApplicationContext context = application.run();
    contexts.add(context);
    return context;
  }

  /** Returns once it is in one group with all that run. */
  public ConfigurableApplicationContext join(String id, String... settings) {
    ConfigurableApplicationContext context = start(id, settings);
    awaitOneGroup();
    return context;
  }

  public ConfigurableApplicationContext join(String id, Class<?> own, String... settings) {
    ConfigurableApplicationContext context = start(id, own, settings);
    awaitOneGroup();
    return context;
  }

  public static Health health(ConfigurableApplicationContext context) {
    return context.getBean("nuvecDistributedHealthIndicator", HealthIndicator.class).health();
  }

  public static boolean isUp(ConfigurableApplicationContext context) {
    return health(context).getStatus().equals(Status.UP);
  }

  public void awaitOneGroup() {
    List<Group> groups =
        contexts.stream()
            .filter(context -> !context.isClosed())
            .map(context -> context.getBean(Group.class))
            .toList();
    eventually()
        .until(() -> groups.stream().allMatch(g -> g.size() == groups.size() && g.health().isUp()));
  }

  @Override
  public void close() {
    contexts.forEach(ConfigurableApplicationContext::close);
  }
}
