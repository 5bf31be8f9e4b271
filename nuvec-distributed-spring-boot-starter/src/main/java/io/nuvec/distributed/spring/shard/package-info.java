/**
 * Data that is divided among the members of a group: start with {@link
 * io.nuvec.distributed.spring.shard.Shards}.
 */
@NullMarked
package io.nuvec.distributed.spring.shard;

import org.jspecify.annotations.NullMarked;
