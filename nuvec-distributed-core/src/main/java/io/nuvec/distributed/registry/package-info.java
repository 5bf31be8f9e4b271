/** Where plain Java gets a group: from the environment, or from a configuration. */
@NullMarked
package io.nuvec.distributed.registry;

import org.jspecify.annotations.NullMarked;
