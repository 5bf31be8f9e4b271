/** The command line. It runs from the jar with the classifier cli, and is not an API. */
@NullMarked
package io.nuvec.distributed.cli;

import org.jspecify.annotations.NullMarked;
