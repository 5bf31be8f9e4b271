package io.nuvec.distributed.faults;

import io.nuvec.distributed.support.PostgreSql;
import io.nuvec.distributed.support.StoreServer;

class PostgreSqlElasticIT extends ElasticTrials {
  @Override
  StoreServer startStore() throws Exception {
    return PostgreSql.start();
  }
}
