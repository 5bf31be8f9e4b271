package io.nuvec.distributed.internal.monitor;

import java.time.Duration;

/**
 * How long nothing has come from a peer.
 *
 * @param overdue whether that is clearly longer than the time between two heartbeats
 */
public record Silence(Duration length, boolean overdue) {}
