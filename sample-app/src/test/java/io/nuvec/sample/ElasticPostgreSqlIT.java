package io.nuvec.sample;

import io.nuvec.distributed.support.PostgreSql;
import io.nuvec.distributed.support.Prerequisites;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(600)
class ElasticPostgreSqlIT {
  @Test
  void growingFromTwoToFiveAndShrinkingToOneCostsNoAccuracy() throws Exception {
    Prerequisites.requireFullRun();
    ElasticTrials.growAndShrinkInTraining(PostgreSql.start());
  }

  @Test
  void replacingEveryReplicaFailsNoRequestOnOneThatStays() throws Exception {
    Prerequisites.requireFullRun();

    ElasticTrials.replaceAllUnderLoad(PostgreSql.start());
  }
}
