/**
 * Who holds which shard, and how reads and updates reach it. Not for applications: anything here
 * may change.
 */
@NullMarked
package io.nuvec.distributed.spring.shard.internal;

import org.jspecify.annotations.NullMarked;
