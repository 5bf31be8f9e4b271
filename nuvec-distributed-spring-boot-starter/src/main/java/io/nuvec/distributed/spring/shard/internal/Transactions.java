package io.nuvec.distributed.spring.shard.internal;

import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** All that needs Spring's transactions, which an application may lack. */
final class Transactions {
  private Transactions() {}

  /**
   * Throws if this thread is in a transaction. The update cannot be put off until the commit: its
   * listeners may need the connections that such callers still hold then.
   *
   * @param ifCommitted runs if the write reaches the storage all the same
   */
  static void refuseWithin(Runnable ifCommitted) {
    if (!TransactionSynchronizationManager.isActualTransactionActive()
        || !TransactionSynchronizationManager.isSynchronizationActive()) {
      return;
    }
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCompletion(int status) {
            if (status != STATUS_ROLLED_BACK) {
              ifCommitted.run();
            }
          }
        });
    throw new IllegalStateException(
        "update was called before its transaction had ended, so the other members may not see the write. Call it after the @Transactional method has returned.");
  }
}
