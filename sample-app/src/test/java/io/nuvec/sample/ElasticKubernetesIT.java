package io.nuvec.sample;

import io.nuvec.distributed.support.KubernetesApi;
import io.nuvec.distributed.support.Prerequisites;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag(KubernetesApi.TAG)
@Timeout(600)
class ElasticKubernetesIT {
  @Test
  void growingFromTwoToFiveAndShrinkingToOneCostsNoAccuracy() throws Exception {
    Prerequisites.requireFullRun();
    ElasticTrials.growAndShrinkInTraining(KubernetesApi.start());
  }

  @Test
  void replacingEveryReplicaFailsNoRequestOnOneThatStays() throws Exception {
    Prerequisites.requireFullRun();
    ElasticTrials.replaceAllUnderLoad(KubernetesApi.start());
  }
}
