package io.nuvec.sample;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.SharedFolder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(600)
class ElasticFolderIT {
  @Test
  void growingFromTwoToFiveAndShrinkingToOneCostsNoAccuracy() throws Exception {
    Prerequisites.requireFullRun();
    ElasticTrials.growAndShrinkInTraining(SharedFolder.start());
  }

  @Test
  void replacingEveryReplicaFailsNoRequestOnOneThatStays() throws Exception {
    Prerequisites.requireFullRun();
    ElasticTrials.replaceAllUnderLoad(SharedFolder.start());
  }
}
