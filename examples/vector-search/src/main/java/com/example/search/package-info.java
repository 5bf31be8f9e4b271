/** A search for the nearest vectors. {@link com.example.search.VectorSearch} distributes it. */
@NullMarked
package com.example.search;

import org.jspecify.annotations.NullMarked;
