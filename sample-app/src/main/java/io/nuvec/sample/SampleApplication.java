package io.nuvec.sample;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.shard.Shards;
import io.nuvec.distributed.state.ReplicatedState;
import io.nuvec.sample.NeighbourSearch.Shard;
import java.nio.file.Path;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.server.ConfigurableWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** One rank of the sample. Every rank runs the same jar. */
@SpringBootApplication(proxyBeanMethods = false)
public class SampleApplication {
  private static final int SHARDS = 12;

  public static void main(String[] args) {
    SpringApplication.run(SampleApplication.class, args);
  }

  /** Two members hold each shard. A real loader would query a database, and take its time. */
  @Bean
  Shards<Shard> digitShards(Digits digits, @Value("${sample.load-millis:0}") long loadMillis) {
    return Shards.of(
        SHARDS,
        number -> {
          Thread.sleep(loadMillis);
          return new Shard(number, digits.part(number, SHARDS));
        });
  }

  /** As a bean, it has meters. With sample.checkpoints it also outlives the death of all ranks. */
  @Bean
  ReplicatedState training(CurrentModel model, Environment environment) {
    ReplicatedState.Builder state = ReplicatedState.builder().add("model", model);
    String folder = environment.getProperty("sample.checkpoints");
    return (folder == null ? state : state.checkpoint(Path.of(folder), 10)).build();
  }

  /**
   * Lets ranks share a machine: rank r serves on 8080 + r, unless server.port is set. A member of
   * an elastic group has no rank yet, and needs that setting.
   */
  @Bean
  WebServerFactoryCustomizer<ConfigurableWebServerFactory> portOfRank(
      Group group, Environment environment) {
    return server -> {
      if (!environment.containsProperty("server.port")) {
        int firstPort = environment.getProperty("sample.first-port", Integer.class, 8080);
        server.setPort(firstPort + group.rank());
      }
    };
  }
}
