/** Runs the tasks of a Spark stage as a group. The application brings Spark. */
@NullMarked
package io.nuvec.distributed.spark;

import org.jspecify.annotations.NullMarked;
