package io.nuvec.distributed.djl;

import ai.djl.ndarray.NDManager;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.dataset.Batch;
import ai.djl.training.dataset.BatchSampler;
import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.training.dataset.RandomSampler;
import ai.djl.training.dataset.Sampler;
import ai.djl.training.dataset.SequenceSampler;
import ai.djl.translate.Batchifier;
import ai.djl.translate.TranslateException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.state.Step;
import java.io.IOException;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** Loads this member's share of each step's batch, through the dataset's own transforms. */
final class Batches {
  private final int samples;
  private final int batchSize;
  private final boolean dropLast;
  private final Iterator<Batch> loader;

  /** What the loader reads next. */
  private List<Long> wanted = List.of();

  /** The manager must outlive the batches. */
  Batches(RandomAccessDataset dataset, NDManager manager) throws IOException, TranslateException {
    BatchSampler sampler = samplerOf(dataset);
    batchSize = sampler.getBatchSize();
    dropLast = (Boolean) DjlFields.get(sampler, BatchSampler.class, "dropLast");
    dataset.prepare();
    long size = dataset.size();
    if (batchSize < 1 || size < (dropLast ? batchSize : 1) || size >= Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "the dataset has %d samples in batches of %d. Give it at least one batch, and fewer than 2^31 - 1 samples."
              .formatted(size, batchSize));
    }
    samples = (int) size;
    loader = readByIndex(dataset).getData(manager, new OnDemand()).iterator();
  }

  String description() {
    return "data (%s samples in batches of %s%s)"
        .formatted(samples, batchSize, dropLast ? ", the last dropped" : "");
  }

  long stepsPerEpoch() {
    return ((long) samples + batchSize - 1) / batchSize;
  }

  boolean isDropped(Step step) {
    return dropLast && lengthOf(step) < batchSize;
  }

  /**
   * This member's samples, which may be none. It is a collective.
   *
   * @param least how many a share must have, unless the whole batch is shorter
   */
  int[] share(Step step, int least) {
    int[] share = step.share(samples, batchSize);
    Group group = step.group();
    int length = lengthOf(step);
    if (least == 1 || length >= least * group.size()) {
      return share;
    }
    int[] batch = new int[length];
    System.arraycopy(share, 0, batch, offsetOf(share, group), share.length);
    group.allSum(TypedBuffer.of(batch));
    int takers = Math.max(1, length / least);
    int rank = group.rank();
    return rank < takers
        ? Arrays.copyOfRange(batch, length * rank / takers, length * (rank + 1) / takers)
        : new int[0];
  }

  /** Its progress is that of all members through the epoch, which a progress bar shows. */
  Batch load(Step step, int[] share) {
    wanted = Arrays.stream(share).asLongStream().boxed().toList();
    Batch loaded = loader.next();
    return new Batch(
        loaded.getManager(),
        loaded.getData(),
        loaded.getLabels(),
        share.length,
        (Batchifier) DjlFields.get(loaded, Batch.class, "dataBatchifier"),
        (Batchifier) DjlFields.get(loaded, Batch.class, "labelBatchifier"),
        startOf(step) + lengthOf(step),
        samples,
        wanted);
  }

  private long startOf(Step step) {
    return step.number() % stepsPerEpoch() * batchSize;
  }

  private int lengthOf(Step step) {
    return (int) Math.min(batchSize, samples - startOf(step));
  }

  private static int offsetOf(int[] share, Group group) {
    int[] lengths = new int[group.size()];
    group.allGather(TypedBuffer.of(new int[] {share.length}), TypedBuffer.of(lengths));
    return Arrays.stream(lengths, 0, group.rank()).sum();
  }

  private static BatchSampler samplerOf(RandomAccessDataset dataset) {
    Object sampler = DjlFields.get(dataset, RandomAccessDataset.class, "sampler");
    Class<?> order =
        sampler.getClass() == BatchSampler.class
            ? DjlFields.get(sampler, BatchSampler.class, "subSampler").getClass()
            : sampler.getClass();
    if (order != RandomSampler.class && order != SequenceSampler.class) {
      throw new IllegalArgumentException(
          ("the dataset's sampler %s would be ignored, as all members follow one shuffle. Build the"
                  + " dataset with setSampling(batchSize, true).")
              .formatted(order.getName()));
    }
    return (BatchSampler) sampler;
  }

  /**
   * A random split of an {@code ArrayDataset} forgets its shuffle when it is asked for consecutive
   * samples, or for one. A view by indexes never asks it so, and DJL makes one of any list that is
   * not consecutive.
   */
  private RandomAccessDataset readByIndex(RandomAccessDataset dataset) {
    if (dataset.getClass().getEnclosingClass() != ArrayDataset.class) {
      return dataset;
    }
    return dataset.subDataset(
        new AbstractList<Long>() {
          @Override
          public Long get(int index) {
            return (long) index % samples;
          }

          @Override
          public int size() {
            return samples + 1;
          }
        });
  }

  private final class OnDemand implements Sampler {
    @Override
    public Iterator<List<Long>> sample(RandomAccessDataset dataset) {
      return Stream.generate(() -> wanted).iterator();
    }

    @Override
    public int getBatchSize() {
      return batchSize;
    }
  }
}
