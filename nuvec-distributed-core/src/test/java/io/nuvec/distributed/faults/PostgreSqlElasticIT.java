package io.nuvec.distributed.faults;

import io.nuvec.distributed.support.PostgreSql;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.StoreServer;

class PostgreSqlElasticIT extends ElasticTrials {
  @Override
  StoreServer startStore() throws Exception {
    Prerequisites.requireFullRun();
    return PostgreSql.start();
  }
}
