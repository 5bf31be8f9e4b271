/** An elastic group's roster in a relational database. */
@NullMarked
package io.nuvec.distributed.elastic.jdbc;

import org.jspecify.annotations.NullMarked;
