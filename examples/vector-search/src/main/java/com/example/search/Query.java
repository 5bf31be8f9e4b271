package com.example.search;

/** Asks for the {@code k} vectors that are nearest to this one. */
@SuppressWarnings("ArrayRecordComponent") // Queries are never compared.
record Query(float[] vector, int k) {}
