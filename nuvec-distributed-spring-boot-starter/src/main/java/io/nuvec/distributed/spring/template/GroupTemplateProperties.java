package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.Durations;
import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The limits of {@link GroupTemplate}.
 *
 * @param enabled Whether to provide GroupTemplate and run listeners. All ranks must agree.
 * @param timeout Time that an invocation has, from the call to the result. A bare number is
 *     seconds.
 * @param queueCapacity Invocations that may wait on this rank before further ones are refused, for
 *     each concurrent listener and for all ordered ones together.
 * @param maxPayloadSize Largest request, and largest result of one rank for invokeAll. At most
 *     64MB.
 */
@ConfigurationProperties(GroupTemplateProperties.PREFIX)
record GroupTemplateProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("30") String timeout,
    @DefaultValue("1024") int queueCapacity,
    @DefaultValue("1MB") DataSize maxPayloadSize) {

  static final String PREFIX = "nuvec.distributed.template";

  private static final DataSize LARGEST_PAYLOAD = DataSize.ofMegabytes(64);

  GroupTemplateProperties {
    if (queueCapacity < 1) {
      throw new DistributedConfigurationException(
          "%s.queue-capacity is %d. Give 1 or more.".formatted(PREFIX, queueCapacity));
    }
    if (maxPayloadSize.toBytes() < 1 || maxPayloadSize.compareTo(LARGEST_PAYLOAD) > 0) {
      throw new DistributedConfigurationException(
          "%s.max-payload-size is %s. Give a size from 1B to 64MB."
              .formatted(PREFIX, maxPayloadSize));
    }
  }

  /** Boot's own binding would read a bare number as milliseconds. */
  Duration parsedTimeout() {
    return Durations.parse(PREFIX + ".timeout", timeout);
  }
}
