/** The settings of a group, from code or from the environment. */
@NullMarked
package io.nuvec.distributed.config;

import org.jspecify.annotations.NullMarked;
