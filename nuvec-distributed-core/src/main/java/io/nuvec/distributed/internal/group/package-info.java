/** Internal: the communicator, and the handle through which an application calls it. */
@NullMarked
package io.nuvec.distributed.internal.group;

import org.jspecify.annotations.NullMarked;
