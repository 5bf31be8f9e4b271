package io.nuvec.distributed.faults;

import io.nuvec.distributed.support.KubernetesApi;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.StoreServer;

class KubernetesElasticIT extends ElasticTrials {
  @Override
  StoreServer startStore() throws Exception {
    Prerequisites.requireFullRun();
    return KubernetesApi.start();
  }
}
