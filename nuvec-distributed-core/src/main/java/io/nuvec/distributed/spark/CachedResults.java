package io.nuvec.distributed.spark;

import io.nuvec.distributed.GroupUnavailableException;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockInfo;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.RDDBlockId;
import scala.Tuple2;
import scala.collection.Iterator;

/**
 * Finds a stage whose results are only partly cached. A task that has its partition in the cache
 * never joins the group, and to the others it looks like one whose input is slow.
 *
 * <p>A task holds the write lock of each block that it is computing for the cache. This attempt can
 * have cached none of their siblings, since the group has not formed. Each task looks only at the
 * next partition: if some are cached and some not, a missing one is followed by a cached one.
 */
final class CachedResults {
  private CachedResults() {}

  /** Call it before the group forms. */
  static void requireAllOrNone(TaskContext task) {
    if (task.numPartitions() == 1) {
      return;
    }
    int next = (task.partitionId() + 1) % task.numPartitions();
    BlockManager blocks = SparkEnv.get().blockManager();
    Iterator<Tuple2<BlockId, BlockInfo>> local = blocks.blockInfoManager().entries();
    while (local.hasNext()) {
      Tuple2<BlockId, BlockInfo> block = local.next();
      if (block._1() instanceof RDDBlockId own
          && block._2().writerTask() == task.taskAttemptId()
          && blocks.master().contains(new RDDBlockId(own.rddId(), next))) {
        throw new GroupUnavailableException(
            ("Spark's cache has lost partition %d of RDD %d, but still has partition %d, whose task"
                    + " will therefore not join the group. Call unpersist() on that RDD, so that"
                    + " every task runs again, or save the results instead of caching them.")
                .formatted(task.partitionId(), own.rddId(), next));
      }
    }
  }
}
