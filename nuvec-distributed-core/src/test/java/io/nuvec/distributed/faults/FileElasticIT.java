package io.nuvec.distributed.faults;

import io.nuvec.distributed.support.SharedFolder;
import io.nuvec.distributed.support.StoreServer;

class FileElasticIT extends ElasticTrials {
  @Override
  StoreServer startStore() throws Exception {
    return SharedFolder.start();
  }
}
