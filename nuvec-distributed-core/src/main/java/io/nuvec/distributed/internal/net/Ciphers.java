package io.nuvec.distributed.internal.net;

/** The two directions of one encrypted connection, as one end sees them. */
public record Ciphers(CipherState sending, CipherState receiving) {}
