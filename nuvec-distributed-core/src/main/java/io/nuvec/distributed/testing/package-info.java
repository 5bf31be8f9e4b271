/** Several ranks in one JVM, for the tests of code that uses a group. */
@NullMarked
package io.nuvec.distributed.testing;

import org.jspecify.annotations.NullMarked;
