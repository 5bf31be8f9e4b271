package io.nuvec.distributed.spring.template.internal;

import java.util.List;

/**
 * What each rank tells all others on new links, before the first round.
 *
 * @param randomId the slots' links take the ids after the ranks' greatest, so that none is mistaken
 *     for an earlier one
 */
record Greeting(long randomId, List<Catalog.Entry> listeners, List<LastStarts.Start> lastStarts) {}
