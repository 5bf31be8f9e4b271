/** Internal: addresses, dialling, listening and the handshake. */
@NullMarked
package io.nuvec.distributed.internal.net;

import org.jspecify.annotations.NullMarked;
