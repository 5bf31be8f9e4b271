/** A digit classifier that several ranks train and serve together. */
@NullMarked
package io.nuvec.sample;

import org.jspecify.annotations.NullMarked;
