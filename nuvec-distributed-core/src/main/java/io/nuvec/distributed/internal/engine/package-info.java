/** Internal: moving and reducing a call's bytes, and the log of calls. */
@NullMarked
package io.nuvec.distributed.internal.engine;

import org.jspecify.annotations.NullMarked;
