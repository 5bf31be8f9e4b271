package io.nuvec.distributed.spring;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings of the store {@code jdbc}.
 *
 * @param initializeSchema When the store makes its table, if it finds none.
 * @param table The name of the table, with its schema if that is not the connection's.
 */
@ConfigurationProperties("nuvec.distributed.elastic.jdbc")
record JdbcStoreProperties(
    @DefaultValue("always") InitializeSchema initializeSchema,
    @DefaultValue("nuvec_roster") String table) {
  /** As Boot's {@code DatabaseInitializationMode}, whose module an application may lack. */
  enum InitializeSchema {
    ALWAYS,
    EMBEDDED,
    NEVER
  }
}
