/** Internal: the Noise handshake and ciphers, on the JDK's primitives. */
@NullMarked
package io.nuvec.distributed.internal.noise;

import org.jspecify.annotations.NullMarked;
