/** Tensor-parallel inference with Jlama. */
@NullMarked
package io.nuvec.example.jlama;

import org.jspecify.annotations.NullMarked;
